//! What the text and the HTML report say of tasks and channels.

use sopencl::stream::{Receiver, Sender, channel, scope, sync_channel};
use sopencl::{Result, prelude::*};
use std::fs;

#[device]
fn spread(x: &[u8], output: Sender<u8>) {
    for &item in x {
        output.send(item);
    }
}

/// A float sum takes several cycles an item.
#[device]
fn integrate(input: Receiver<u8>, output: Sender<f32>) {
    let (mut sum, mut seen) = (0.0, [0u16; 256]);
    for item in input {
        seen[item as usize] = seen[item as usize].wrapping_add(1);
        sum += seen[item as usize] as f32;
        output.send(sum);
    }
}

#[kernel(group = [1])]
fn chain(x: &[u8], sums: Sender<f32>) {
    let (bytes_in, bytes) = sync_channel(5);
    scope(|tasks| {
        tasks.spawn(|| spread(x, bytes_in));
        tasks.spawn(|| integrate(bytes, sums));
    });
}

/// Adds up blocks of 64 items.
#[device]
fn blocks(count: usize, mut input: Receiver<u8>, output: Sender<u8>) {
    for _ in 0..count {
        let mut sum = 0u8;
        for _ in 0..64 {
            sum = sum.wrapping_add(input.recv().unwrap_or(0));
        }
        output.send(sum);
    }
}

#[kernel(group = [1])]
fn decimated(count: usize, input: Receiver<u8>, sums: Sender<f32>) {
    let (few_in, few) = channel();
    scope(|tasks| {
        tasks.spawn(|| blocks(count, input, few_in));
        tasks.spawn(|| integrate(few, sums));
    });
}

fn page(exported: &Exported) -> String {
    fs::read_to_string(exported.verilog().with_extension("html")).unwrap()
}

/// The class, the title and the detail of each box of the task graph, from left to right.
fn boxes(page: &str) -> Vec<[&str; 3]> {
    let graph = page.split_once("aria-label=\"Task graph\"").unwrap().1.split_once("</svg>").unwrap().0;
    fn parts(markup: &str) -> Option<[&str; 3]> {
        let (class, rest) = markup.split_once("\"><title>")?;
        let (title, detail) = rest.split_once("</title>")?.0.split_once('\n')?;
        Some([class, title, detail])
    }
    graph.split("<g class=\"block ").skip(1).map(|markup| parts(markup).unwrap()).collect()
}

fn pace_setters(report: &str) -> Vec<&str> {
    let marked = report.lines().filter(|line| line.ends_with("forecast to set the pace"));
    marked.map(|line| line.split(' ').nth(2).unwrap()).collect()
}

#[test]
fn the_text_has_every_task_and_the_channels_that_the_kernel_names() -> Result<()> {
    let report = chain::compile(&Config::default())?.report().to_string();
    let (tasks, channels) = report.split_once("\nchannels\n").unwrap();
    let (spread, integrate) =
        tasks.split_once("task T1 spread at").unwrap().1.split_once("task T2 integrate at").unwrap();
    assert!(["loop at", "`x`: streamed", "LUTs"].iter().all(|word| spread.contains(word)), "{report}");
    assert!(["through `sum`", "`seen`: 16-bit", "float_add"].iter().all(|word| integrate.contains(word)), "{report}");
    let lines = Vec::from_iter(channels.lines().take_while(|line| line.starts_with("  ")));
    let [sums, bytes] = lines[..] else { panic!("{report}") };
    assert!(sums.contains("from T2 integrate to m_axis_sums, 32 bits"), "{report}");
    assert!(bytes.contains("from T1 spread to T2 integrate, 8 bits, room for 8, for `sync_channel(5)`"), "{report}");
    Ok(())
}

#[test]
fn the_forecast_allows_for_how_many_items_reach_a_task() -> Result<()> {
    assert_eq!(pace_setters(&chain::compile(&Config::default())?.report().to_string()), ["integrate"]);
    assert_eq!(pace_setters(&decimated::compile(&Config::default())?.report().to_string()), ["blocks"]);
    Ok(())
}

#[test]
fn the_page_draws_the_graph_with_the_pace_and_the_use_of_a_run() -> Result<()> {
    let (design, dir) = (chain::compile(&Config::default())?, tempfile::tempdir().unwrap());
    let forecast = page(&design.export(&dir)?);
    let measured = page(&design.testbench().export(&dir, NdRange::single(), (&[7; 300], channel().0))?);
    for page in [&forecast, &measured] {
        let classes = Vec::from_iter(boxes(page).into_iter().map(|[class, title, _]| [class, title]));
        assert_eq!(
            classes,
            [["busy", "T1 spread"], ["channel", "bytes"], ["dependence", "T2 integrate"], ["bus", "m_axis_sums"]]
        );
        assert_eq!(boxes(page)[1][2], "8 deep, asked");
        for link in page.split("href=\"#").skip(1).map(|rest| rest.split_once('"').unwrap().0) {
            assert_eq!(page.matches(&format!(" id=\"{link}\"")).count(), 1, "{link}");
        }
    }
    // The fast task fills the channel, and its head too.
    assert!(measured.contains("at most 9 at once") && !forecast.contains("at most 9"));
    // Both are the first loop of their task. The second clears `seen`.
    for (task, iterations) in [("T1 spread", 300), ("T2 integrate", 256)] {
        let note = measured.split_once(&format!("{task}: L1 loop")).unwrap().1.split_once("</div>").unwrap().0;
        assert!(note.contains(&format!(">{iterations} iterations in")), "{note}");
    }
    Ok(())
}

#[kernel(group = [1])]
fn oversized(input: Receiver<u64>, output: Sender<u64>) {
    let (delayed_in, delayed) = sync_channel(1 << 16);
    scope(|tasks| {
        tasks.spawn(move || {
            let mut last = [0; 1 << 15];
            for item in input {
                delayed_in.send(last[item as usize % last.len()]);
                last[item as usize % last.len()] = item;
            }
        });
        tasks.spawn(move || delayed.for_each(|item| output.send(item)));
    });
}

/// A block RAM holds 16 Kbit of such words.
#[test]
fn a_design_that_does_not_fit_names_the_channel_and_the_task() -> Result<()> {
    let report = oversized::compile(&Config::default())?.report().to_string();
    for words in
        ["256 in the channel `delayed` at", "less room with `sync_channel`", "128 in the array `last`", " of T1 "]
    {
        assert!(report.contains(words), "no {words:?} in {report}");
    }
    Ok(())
}
