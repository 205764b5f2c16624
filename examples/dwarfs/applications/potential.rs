//! The screened Coulomb potential of a molecule's atoms on a surface around it. Checked against a sum in `f64`.

use crate::bench::{Bench, Outcome, expect_close, random};
use rand::Rng;
use sopencl::prelude::*;

/// The inverse of the Debye length, per ångström.
const SCREENING: f32 = 0.125;
const RADIUS: f32 = 20.0;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Atom {
    place: [f32; 3],
    charge: f32,
}

/// A work-item for each point of the surface.
#[kernel]
fn surface_potential(atoms: &[Atom], surface: &[[f32; 3]], potential: &mut [f32], screening: f32) {
    let [x, y, z] = surface[global_id(0)];
    let share = |atom: &Atom| {
        let (dx, dy, dz) = (x - atom.place[0], y - atom.place[1], z - atom.place[2]);
        let distance = (dx * dx + dy * dy + dz * dz).sqrt();
        atom.charge * (-screening * distance).exp() / distance
    };
    potential[global_id(0)] = atoms.iter().map(share).sum();
}

pub fn run(bench: &mut Bench) -> Outcome {
    let (atom_count, points) = bench.size((40, 128), (1000, 1024));
    bench.problem = format!("{atom_count} atoms, {points} points");
    let mut random = random();
    let mut within = |limit: f32| random.random_range(-limit..limit);
    let atoms: Vec<Atom> =
        (0..atom_count).map(|_| Atom { place: [(); 3].map(|()| within(RADIUS / 2.0)), charge: within(1.0) }).collect();
    let on_sphere = |_| {
        let (height, angle) = (within(1.0), within(std::f32::consts::PI));
        let ring = (1.0 - height * height).sqrt();
        [ring * angle.cos(), ring * angle.sin(), height].map(|coordinate| RADIUS * coordinate)
    };
    let surface: Vec<[f32; 3]> = (0..points).map(on_sphere).collect();
    let expected: Vec<f32> = bench.on_cpu(|| surface.iter().map(|point| potential_at(point, &atoms) as f32).collect());

    let (design, mut potential) = (bench.compile(surface_potential::compile)?, vec![0.0; points]);
    bench.launch(&design, NdRange::over(points), (&atoms, &surface, &mut potential, SCREENING))?;
    expect_close("potential", &potential, &expected, 1e-6)
}

fn potential_at(point: &[f32; 3], atoms: &[Atom]) -> f64 {
    let share = |atom: &Atom| {
        let distance = point.iter().zip(atom.place).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>().sqrt();
        f64::from(atom.charge) * (-f64::from(SCREENING) * distance).exp() / distance
    };
    atoms.iter().map(share).sum()
}
