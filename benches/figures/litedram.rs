//! The DRAM model against LiteDRAM's own Verilog, on the launches of the test that holds it to that.

#[path = "../../tests/litedram/launches.rs"]
mod launches;
#[path = "../../tests/litedram/rig.rs"]
mod rig;

use crate::Outcome;
use crate::options::Rows;
use crate::table::{Table, grouped};
use launches::Comparison;

type Compare = fn() -> Outcome<Vec<Comparison>>;

/// Each builds one design.
const KERNELS: [(&str, Compare); 3] =
    [("saxpy", launches::streams), ("transpose", launches::tiles), ("gather and scatter", launches::indirect)];

pub fn measure(rows: &Rows) -> Outcome<String> {
    let mut table = Table::new("launch | board", "LiteDRAM | model | difference");
    for (_, compare) in KERNELS.iter().filter(|(name, _)| rows.include(name)) {
        for Comparison { launch, board, model, litedram } in compare()? {
            let difference = 100.0 * (model as f64 / litedram as f64 - 1.0);
            table.row(format!("{launch} | `{board}` | {} | {} | {difference:+.1}%", grouped(litedram), grouped(model)));
        }
    }
    Ok(table.to_string())
}
