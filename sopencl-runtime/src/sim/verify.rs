//! Holds the hardware to the native run, and pins a difference to a pass.

use super::Run;
use super::hardware::Hardware;
use super::settings::Settings;
use crate::launch::{Launch, NativeRun};
use crate::native::{DEFAULT_FUEL, Options};
use sopencl_compiler::interface::signature::Image;
use sopencl_compiler::system::accelerator::Accelerator;
use sopencl_compiler::system::graph::Purpose;
use sopencl_compiler::{Error, ErrorKind, Result, ir};

/// What stops a simulation with no word on the kernel's results.
const NO_MISMATCH: [ErrorKind; 7] = [
    ErrorKind::Timeout,
    ErrorKind::Deadlock,
    ErrorKind::Tool,
    ErrorKind::Config,
    ErrorKind::Io,
    ErrorKind::Bus,
    ErrorKind::Launch,
];

/// The hardware's run, and the arguments as it left them. `simulate` runs the hardware.
pub fn verify(
    hardware: &Hardware,
    settings: &Settings<'_>,
    launch: &Launch<'_>,
    simulate: impl Fn(&Launch<'_>) -> Result<(Run, Vec<Image>)>,
) -> Result<(Run, Vec<Image>)> {
    let (bus_bits, is_free_running) = (hardware.accelerator.bus_bits(), hardware.accelerator.is_free_running());
    let run_native = |fuel| {
        let options = Options { bus_bits, is_free_running, ..Options::new(fuel) };
        let mut native = launch.run_native_with(&options)?;
        let declared = hardware.accelerator.channels.iter().filter(|channel| channel.purpose == Purpose::Declared);
        let channels: Vec<_> = declared.map(|channel| (channel.site, channel.depth as usize)).collect();
        launch.allow_for_depths(&mut native, &channels, &options);
        Ok::<_, Error>(native)
    };
    let mut fuel = settings.native_fuel();
    let (native, simulated) = match run_native(fuel) {
        // Lanes and unrolled loops do more in a cycle than any fixed figure allows for, so the hardware decides.
        Err(error) if error.kind() == ErrorKind::Timeout && fuel < DEFAULT_FUEL => match simulate(launch) {
            Err(late) if late.kind() == ErrorKind::Timeout => return Err(late),
            simulated => {
                fuel = DEFAULT_FUEL;
                (run_native(fuel)?, simulated)
            }
        },
        native => {
            let native = native?;
            settings.ledger.iter().for_each(|ledger| ledger.announce(&native.work, &hardware.accelerator.peak()));
            (native, simulate(launch))
        }
    };
    let symptom = match simulated {
        Ok((run, images)) => match launch.first_deviation(&native, &images) {
            None if run.is_starved != native.starvation.is_some() => match run.is_starved {
                true => "the hardware waits for more beats, but the native run returns".into(),
                false => "the hardware returns, but the native run waits for more beats".into(),
            },
            None => {
                let floor = Some(native.work.floor(&hardware.accelerator.peak()));
                if let Some(ledger) = settings.ledger {
                    ledger.record(run.cycles, native.work);
                }
                return Ok((Run { floor, ..run }, images));
            }
            Some(difference) => format!(
                "`{}[{}]` is {} in hardware, but {} natively",
                difference.buffer, difference.index, difference.actual, difference.expected
            ),
        },
        Err(error) if NO_MISMATCH.contains(&error.kind()) => return Err(error),
        Err(error) => format!("the native run succeeds, but the hardware stops with \"{error}\""),
    };
    let cause = cause(&hardware.accelerator, launch, &native, fuel);
    Err(Error::at(ErrorKind::Mismatch, hardware.accelerator.signature.site, format_args!("{symptom}.\n{cause}")))
}

fn cause(accelerator: &Accelerator, launch: &Launch<'_>, native: &NativeRun, fuel: u64) -> String {
    let is_wrong = |kernel: &ir::Kernel| {
        let mut images = launch.images();
        ir::interpret(kernel, &launch.geometry(), &mut images, fuel).is_err()
            || launch.first_difference(&native.images, &images).is_some()
    };
    // The interpreter runs one task, and has no channels.
    let stages = if accelerator.channels.is_empty() { &accelerator.tasks[0].stages[..] } else { &[] };
    let place = match stages.iter().find(|(_, kernel)| is_wrong(kernel)) {
        None if stages.is_empty() => "No pass can be named, as the kernel has streams or tasks.".into(),
        Some((stage, _)) => format!("The IR first gives a different result after the stage `{stage}`."),
        None => "The IR gives the native result after every pass, so the difference arises in the hardware.".into(),
    };
    let advice = if native.used_atomics {
        "The kernel uses atomics, which run in no promised order: if its result depends on that order, use `simulate`."
    } else {
        "This is a bug in sopencl. Please report it with the kernel and its `Config`."
    };
    format!("{place}\n{advice}")
}
