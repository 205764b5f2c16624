//! A design's stream parameters in a simulation: a source on each input, and a sink on each output.

use crate::arguments::refuse_launch;
use hdl_lib::sim::axi::{Beats, Sink, Source, Violation};
use hdl_lib::sim::{Pinout, Pins};
use sopencl_compiler::interface::signature::{Direction, Image, Param, ParamData, ParamKind, Signature};
use sopencl_compiler::system::accelerator::Accelerator;
use sopencl_compiler::{Error, ErrorKind, Result};

/// What one output may give, so that a kernel which sends without end stops before the host's memory does.
const MOST_OUTPUT_BYTES: usize = 1 << 30;

#[derive(Default)]
pub struct Ports {
    inputs: Vec<Port<Source>>,
    outputs: Vec<Port<Sink>>,
}

struct Port<Model> {
    param: Param,
    prefix: String,
    is_beat: bool,
    model: Model,
    /// The beats of earlier launches.
    earlier: usize,
}

impl Ports {
    /// `stalls` is the seed of random pauses.
    pub fn new(accelerator: &Accelerator, pinout: &Pinout, images: &[Image], stalls: Option<u64>) -> Result<Self> {
        let signature = &accelerator.signature;
        let mut ports = Self::default();
        for (param, port) in signature.streams() {
            let (data, prefix, is_beat) = (&signature.params[param], accelerator.port_prefix(param), port.is_beat);
            if port.direction == Direction::Out {
                let model = Sink::new(pinout, &prefix, stalls);
                ports.outputs.push(Port { param, prefix, is_beat, model, earlier: 0 });
                continue;
            }
            let image = &images[param.as_u32() as usize];
            if image.is_empty() && !is_beat {
                let why = format!(
                    "`{}` has no items, but a stream on pins ends with its last item. Give it one, or pass the count \
                     as an argument",
                    data.name
                );
                return Err(refuse_launch(&signature.name, signature.site, why));
            }
            let model = Source::new(pinout, &prefix, to_beats(data, image), stalls);
            ports.inputs.push(Port { param, prefix, is_beat, model, earlier: 0 });
        }
        Ok(ports)
    }

    pub fn drive(&mut self, pins: &mut Pins) {
        self.inputs.iter_mut().for_each(|port| port.model.drive(pins));
        self.outputs.iter_mut().for_each(|port| port.model.drive(pins));
    }

    pub fn observe(&mut self, pins: &Pins) -> std::result::Result<(), Violation> {
        self.inputs.iter_mut().try_for_each(|port| port.model.observe(pins))?;
        self.outputs.iter_mut().try_for_each(|port| port.model.observe(pins))
    }

    /// Whether only the design can bring about another beat.
    pub fn is_idle(&self) -> bool {
        self.inputs.iter().all(|port| port.model.is_idle()) && self.outputs.iter().all(|port| port.model.is_idle())
    }

    /// The beats that have crossed all ports.
    pub fn beats(&self) -> u64 {
        let taken = self.inputs.iter().map(|port| port.model.taken());
        taken.chain(self.outputs.iter().map(|port| port.model.beats().last.len())).sum::<usize>() as u64
    }

    /// Whether `param` is an input of `Beat`s, all of which the design has taken.
    pub fn is_exhausted(&self, param: Param) -> bool {
        self.inputs.iter().any(|port| port.param == param && port.is_beat && port.model.left() == 0)
    }

    pub fn check_size(&self, signature: &Signature) -> Result<()> {
        let Some(port) = self.outputs.iter().find(|port| port.model.beats().data.len() > MOST_OUTPUT_BYTES) else {
            return Ok(());
        };
        let message = format!(
            "`{}` has sent more than {} MiB to `{}`, and has not finished. Give its loop an end, or an input to wait for",
            signature.name,
            MOST_OUTPUT_BYTES >> 20,
            signature.params[port.param].name
        );
        Err(Error::at(ErrorKind::Timeout, signature.site, message))
    }

    /// Checks that a launch which has returned took the whole packet of each plain input.
    pub fn check_inputs(&self) -> std::result::Result<(), Violation> {
        let unfinished = self.inputs.iter().find(|port| !port.is_beat && port.model.left() > 0);
        unfinished.map_or(Ok(()), |port| broken(&port.prefix, "has not taken its whole packet at done"))
    }

    /// Checks that a launch which has ended gave each plain output one packet or nothing.
    pub fn end_outputs(&mut self) -> std::result::Result<(), Violation> {
        for Port { prefix, is_beat, model, earlier, .. } in &mut self.outputs {
            match model.beats().last[*earlier..].split_last() {
                _ if !model.is_idle() => return broken(prefix, "still offers a beat at done"),
                Some((false, _)) if !*is_beat => return broken(prefix, "has no TLAST on its last item"),
                Some((_, rest)) if !*is_beat && rest.contains(&true) => return broken(prefix, "goes on after TLAST"),
                _ => *earlier = model.beats().last.len(),
            }
        }
        Ok(())
    }

    /// The plain outputs whose last beat had no TLAST.
    pub fn open_outputs(&self) -> Vec<Param> {
        let open = self.outputs.iter().filter(|port| !port.is_beat && port.model.beats().last.last() == Some(&false));
        open.map(|port| port.param).collect()
    }

    /// Gives each output's image the items that came out.
    pub fn put_results(&self, signature: &Signature, images: &mut [Image]) {
        for Port { param, model, .. } in &self.outputs {
            images[param.as_u32() as usize] = to_image(&signature.params[*param], model.beats());
        }
    }
}

fn broken(prefix: &str, flaw: &str) -> std::result::Result<(), Violation> {
    Err(Violation::Protocol(format!("{prefix} {flaw}")))
}

fn is_beat(param: &ParamData) -> bool {
    matches!(param.kind, ParamKind::Stream(port) if port.is_beat)
}

/// The items of a stream as its pins carry them. A plain one is one packet, and a `Beat` has its flags after its data.
pub fn to_beats(param: &ParamData, image: &[u8]) -> Beats {
    let items = || image.chunks_exact(param.ty.size());
    let count = items().len();
    if !is_beat(param) {
        let last = (1..=count).map(|number| number == count).collect();
        return Beats { data: image.to_vec(), last, user: vec![false; count] };
    }
    let bytes = param.kind.element_bytes() as usize;
    let [last, user] = [bytes, bytes + 1].map(|offset| items().map(|item| item[offset] != 0).collect());
    Beats { data: items().flat_map(|item| &item[..bytes]).copied().collect(), last, user }
}

pub fn to_image(param: &ParamData, beats: &Beats) -> Image {
    if !is_beat(param) {
        return beats.data.clone();
    }
    let bytes = param.kind.element_bytes() as usize;
    let mut image = vec![0; beats.last.len() * param.ty.size()];
    for (at, item) in image.chunks_exact_mut(param.ty.size()).enumerate() {
        item[..bytes].copy_from_slice(&beats.data[at * bytes..][..bytes]);
        item[bytes..][..2].copy_from_slice(&[beats.last[at].into(), beats.user[at].into()]);
    }
    image
}
