//! The Euler equations on a mesh of triangles, by finite volumes with Rusanov's flux. Checked against a sequential
//! version in `f64` that visits each edge once.

use crate::bench::{Bench, Outcome, expect_close, random};
use rand::Rng;
use sopencl::prelude::*;
use std::collections::HashMap;

const GAMMA: f32 = 1.4;
const TIME_STEP: f32 = 0.03;

/// Density, momentum in x and y, and energy.
type State = [f32; 4];

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Face {
    neighbour: u32,
    /// Outward, and of unit length.
    normal: [f32; 2],
    length: f32,
}

/// What crosses a face of unit length, and the speed of the fastest wave across it.
#[device]
fn flux([density, mx, my, energy]: State, [nx, ny]: [f32; 2]) -> (State, f32) {
    let volume = 1.0 / density;
    let speed = (mx * nx + my * ny) * volume;
    let pressure = (GAMMA - 1.0) * (energy - 0.5 * (mx * mx + my * my) * volume);
    let flux = [density * speed, mx * speed + pressure * nx, my * speed + pressure * ny, (energy + pressure) * speed];
    (flux, speed.abs() + (GAMMA * pressure * volume).sqrt())
}

/// A work-item for each triangle.
#[kernel]
fn euler_step(faces: &[[Face; 3]], areas: &[f32], state: &[State], next: &mut [State]) {
    let cell = global_id(0);
    let inside = state[cell];
    let mut outflow = [0.0; 4];
    for face in &faces[cell] {
        let outside = state[face.neighbour as usize];
        let ((near, near_speed), (far, far_speed)) = (flux(inside, face.normal), flux(outside, face.normal));
        let speed = near_speed.max(far_speed);
        for i in 0..4 {
            outflow[i] += 0.5 * face.length * (near[i] + far[i] - speed * (outside[i] - inside[i]));
        }
    }
    let scale = TIME_STEP / areas[cell];
    next[cell] = std::array::from_fn(|i| inside[i] - scale * outflow[i]);
}

pub fn run(bench: &mut Bench) -> Outcome {
    let (side, steps) = bench.size((16, 2), (128, 8));
    let (faces, areas) = mesh(side);
    bench.problem = format!("{} triangles, {steps} steps", areas.len());
    // Sod's shock tube.
    let at_rest = |cell| if cell < areas.len() / 2 { [1.0, 0.0, 0.0, 2.5] } else { [0.125, 0.0, 0.0, 0.25] };
    let mut state: Vec<State> = (0..areas.len()).map(at_rest).collect();
    let start: Vec<[f64; 4]> = state.iter().map(|cell| cell.map(f64::from)).collect();
    let expected = bench.on_cpu(|| (0..steps).fold(start.clone(), |state, _| step_by_edges(&faces, &areas, &state)));

    let (step, mut next) = (bench.compile(euler_step::compile)?, state.clone());
    for _ in 0..steps {
        bench.launch(&step, NdRange::over(areas.len()), (&faces, &areas, &state, &mut next))?;
        std::mem::swap(&mut state, &mut next);
    }
    let expected: Vec<f32> = expected.as_flattened().iter().map(|&value| value as f32).collect();
    expect_close("state", state.as_flattened(), &expected, 1e-5)
}

/// A torus of `side`² jittered squares, each cut along a random diagonal: every triangle's faces, and its area.
fn mesh(side: usize) -> (Vec<[Face; 3]>, Vec<f32>) {
    let mut random = random();
    let jitter: Vec<[f32; 2]> = (0..side * side).map(|_| [(); 2].map(|()| random.random_range(-0.2..0.2))).collect();
    let corner = |x: usize, y: usize| {
        let id = y % side * side + x % side;
        (id, x as f32 + jitter[id][0], y as f32 + jitter[id][1])
    };
    let mut triangles = Vec::new();
    for (x, y) in (0..side * side).map(|square| (square % side, square / side)) {
        let (a, b, c, d) = (corner(x, y), corner(x + 1, y), corner(x + 1, y + 1), corner(x, y + 1));
        triangles.extend(if random.random() { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] });
    }
    let edges = triangles.iter().map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    let left_of: HashMap<(usize, usize), u32> =
        edges.clone().zip(0..).flat_map(|(edges, cell)| edges.map(|(from, to)| ((from.0, to.0), cell))).collect();
    let face = |((from, x0, y0), (to, x1, y1)): ((usize, f32, f32), (usize, f32, f32))| {
        let length = (x1 - x0).hypot(y1 - y0);
        Face { neighbour: left_of[&(to, from)], normal: [(y1 - y0) / length, (x0 - x1) / length], length }
    };
    let areas = triangles.iter().map(|[a, b, c]| 0.5 * ((b.1 - a.1) * (c.2 - a.2) - (c.1 - a.1) * (b.2 - a.2)));
    (edges.map(|edges| edges.map(face)).collect(), areas.collect())
}

fn step_by_edges(faces: &[[Face; 3]], areas: &[f32], state: &[[f64; 4]]) -> Vec<[f64; 4]> {
    let (gamma, mut next) = (f64::from(GAMMA), state.to_vec());
    for (cell, faces) in faces.iter().enumerate() {
        for face in faces.iter().filter(|face| face.neighbour as usize > cell) {
            let (other, [nx, ny]) = (face.neighbour as usize, face.normal.map(f64::from));
            let [(near, near_speed), (far, far_speed)] = [state[cell], state[other]].map(|[rho, mx, my, e]| {
                let (u, v) = (mx / rho, my / rho);
                let (p, across) = ((gamma - 1.0) * (e - 0.5 * rho * (u * u + v * v)), u * nx + v * ny);
                let flux = [rho * across, mx * across + p * nx, my * across + p * ny, (e + p) * across];
                (flux, across.abs() + (gamma * p / rho).sqrt())
            });
            for i in 0..4 {
                let flux = near[i] + far[i] - near_speed.max(far_speed) * (state[other][i] - state[cell][i]);
                let moved = 0.5 * f64::from(TIME_STEP * face.length) * flux;
                next[cell][i] -= moved / f64::from(areas[cell]);
                next[other][i] += moved / f64::from(areas[other]);
            }
        }
    }
    next
}
