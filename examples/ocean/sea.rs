//! Random fields, and a launch of each operator on them.

use super::kernels::{barotropic, grad};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use sopencl::{Result, prelude::*};

const LEVELS: i32 = 8;

pub struct Sea {
    pub n: usize,
    /// The centre, north, east and north-east weights. The centre outweighs the rest, so the operator is definite.
    pub weights: [Vec<f64>; 4],
    /// Zero on the edge of the grid.
    pub field: Vec<f64>,
    floor: Vec<i32>,
}

impl Sea {
    pub fn new(n: usize) -> Self {
        let mut random = SmallRng::seed_from_u64(1);
        let mut between = |low: f64, high: f64| Vec::from_iter((0..n * n).map(|_| random.random_range(low..high)));
        let weights = [between(8.0, 9.0), between(-1.0, -0.5), between(-1.0, -0.5), between(-1.0, -0.5)];
        let is_inside = |c: usize| [c % n, c / n].iter().all(|at| (1..n - 1).contains(at));
        let field = between(-1.0, 1.0).into_iter().enumerate().map(|(c, value)| if is_inside(c) { value } else { 0.0 });
        let (field, floor) = (field.collect(), between(0.0, LEVELS.into()).into_iter().map(|depth| depth as i32));
        Self { n, weights, field, floor: floor.collect() }
    }

    pub fn range(&self) -> NdRange {
        NdRange::over([self.n, self.n])
    }

    pub fn barotropic(&self, bench: &Testbench<'_, barotropic>) -> Result<Run> {
        let ([a0, an, ae, ane], mut ax) = (&self.weights, vec![f64::MAX; self.field.len()]);
        bench.verify(self.range(), (a0, an, ae, ane, &self.field, &mut ax, self.n))
    }

    pub fn grad(&self, bench: &Testbench<'_, grad>) -> Result<Run> {
        let ([_, dxur, dyur, _], [mut gx, mut gy]) =
            (&self.weights, [(); 2].map(|()| vec![f64::MAX; self.field.len()]));
        bench.verify(self.range(), (dxur, dyur, &self.field, &self.floor, 1, &mut gx, &mut gy, self.n))
    }
}
