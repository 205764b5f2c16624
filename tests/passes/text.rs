//! The IR of real kernels reads back from its text, at every stage.

use crate::{awkward, clipping, stages};
use sopencl::__private::Kernel;
use sopencl::{Result, prelude::*};
use sopencl_compiler::interface::signature::{Geometry, Image, ParamKind};
use sopencl_compiler::{ir, passes};

/// The buffers after a launch of one group on small numbers, or the kind of its fault.
fn outcome(kernel: &ir::Kernel) -> std::result::Result<Vec<Image>, ErrorKind> {
    let group = kernel.signature.group.unwrap_or([4, 1, 1]);
    let element = |bytes: u32, number: u8| (0..bytes).map(move |byte| if byte == 0 { number } else { 0 });
    let image = |kind| match kind {
        ParamKind::Value { bytes } => element(bytes, 3).collect(),
        ParamKind::Buffer { element_bytes, .. } => (0..64).flat_map(|at| element(element_bytes, at % 7 + 1)).collect(),
        ParamKind::Stream(_) => Image::new(),
    };
    let mut arguments: Vec<Image> = kernel.signature.params.values().map(|param| image(param.kind)).collect();
    ir::interpret(kernel, &Geometry { global: group, group }, &mut arguments, 10_000).map_err(|error| error.kind())?;
    Ok(arguments)
}

fn reads_back<K: Kernel>() -> Result<()> {
    let config = Config::default().lanes(2);
    let stages = stages::<K>(&config)?;
    let texts: Vec<String> = stages.iter().map(|(_, kernel)| kernel.to_string()).collect();
    for ((pass, kernel), text) in stages.iter().zip(&texts) {
        let parsed = ir::parse("real.ir", text).unwrap_or_else(|error| panic!("after `{pass}`: {error} in\n{text}"));
        assert_eq!(&parsed.to_string(), text, "after `{pass}`");
        assert_eq!(outcome(&parsed), outcome(kernel), "after `{pass}`:\n{text}");
    }
    let from_text = passes::run(ir::parse("real.ir", &texts[0])?, &config, &mut |_, _| {})?;
    assert_eq!(Some(&from_text.kernel.to_string()), texts.last(), "the text holds all that the passes depend on");
    Ok(())
}

#[test]
fn awkward_kernels_read_back() -> Result<()> {
    reads_back::<awkward::meet_out_of_step>()?;
    reads_back::<awkward::some_leave_early>()?;
    reads_back::<awkward::settle>()?;
    reads_back::<awkward::scan>()?;
    reads_back::<awkward::uneven_loops>()?;
    reads_back::<awkward::near_the_top>()?;
    reads_back::<awkward::fibonacci>()?;
    reads_back::<awkward::either_buffer>()?;
    reads_back::<awkward::leapfrog>()?;
    reads_back::<awkward::tally>()?;
    reads_back::<awkward::by_constants>()?;
    reads_back::<awkward::word_lengths>()?;
    reads_back::<awkward::blur_with_halo>()?;
    reads_back::<awkward::divide_by_wider>()?;
    reads_back::<clipping::tree_sum>()?;
    reads_back::<clipping::every_form>()?;
    Ok(())
}

#[kernel]
fn größen(r#in: &[u32], v1: u32, maße: &mut [f32]) {
    let r#loop = r#in[global_id(0)];
    let next = [2, 3, 5, 7, 11, 13, 17, 19][r#loop as usize];
    assert!(next != v1, "a \"quoted\" word, a \\ and // no comment\non two lines");
    let 角度 = (next as f32).sqrt().floor();
    maße[global_id(0)] = 角度.mul_add(0.5, 1.0).sin();
}

#[test]
fn names_messages_tables_and_floats_read_back() -> Result<()> {
    reads_back::<größen>()
}
