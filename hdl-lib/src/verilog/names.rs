//! Makes any text safe as a name or a comment.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

/// The words of IEEE 1800-2017, which include those of Verilog-2005, then those that Icarus and Verilator add.
const RESERVED: &str = "\
    accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before begin bind \
    bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle checker class clocking cmos config \
    const constraint context continue cover covergroup coverpoint cross deassign default defparam design disable dist \
    do edge else end endcase endchecker endclass endclocking endconfig endfunction endgenerate endgroup endinterface \
    endmodule endpackage endprimitive endprogram endproperty endsequence endspecify endtable endtask enum event \
    eventually expect export extends extern final first_match for force foreach forever fork forkjoin function \
    generate genvar global highz0 highz1 if iff ifnone ignore_bins illegal_bins implements implies import incdir \
    include initial inout input inside instance int integer interconnect interface intersect join join_any join_none \
    large let liblist library local localparam logic longint macromodule matches medium modport module nand negedge \
    nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or output package packed parameter pmos \
    posedge primitive priority program property protected pull0 pull1 pulldown pullup pulsestyle_ondetect \
    pulsestyle_onevent pure rand randc randcase randsequence rcmos real realtime ref reg reject_on release repeat \
    restrict return rnmos rpmos rtran rtranif0 rtranif1 s_always s_eventually s_nexttime s_until s_until_with \
    scalared sequence shortint shortreal showcancelled signed small soft solve specify specparam static string strong \
    strong0 strong1 struct super supply0 supply1 sync_accept_on sync_reject_on table tagged task this throughout time \
    timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union unique unique0 \
    unsigned until until_with untyped use uwire var vectored virtual void wait wait_order wand weak weak0 weak1 while \
    wildcard wire with within wor xnor xor \
    bool wone wreal mailbox process semaphore std";

/// First words that make a comment an order to a tool.
const DIRECTIVES: [&str; 7] = ["verilator", "synopsys", "synthesis", "pragma", "cadence", "ambit", "altera"];
/// Tools must take 1,024 characters, which leaves room to join a few of these.
const LONGEST: usize = 200;

static KEYWORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| RESERVED.split(' ').collect());

/// `text` in letters, digits and underscores. A letter of another script becomes its code point.
pub fn identifier(text: &str) -> String {
    let mut name = String::new();
    for character in text.strip_prefix("r#").unwrap_or(text).chars() {
        match character {
            '_' | '0'..='9' | 'a'..='z' | 'A'..='Z' => name.push(character),
            _ if character.is_alphanumeric() => name += &format!("u{:04x}", u32::from(character)),
            _ if name.is_empty() || name.ends_with('_') => {}
            _ => name.push('_'),
        }
    }
    name.truncate(LONGEST);
    if name.starts_with(|first: char| !first.is_ascii_digit()) { name } else { format!("n{name}") }
}

/// An identifier that must keep its spelling, escaped if it is a keyword.
pub fn escaped(name: &str) -> String {
    if KEYWORDS.contains(name) { format!("\\{name} ") } else { name.into() }
}

/// `text` as lines of comment, in printable ASCII.
pub fn comment(text: &str) -> String {
    let printable = |c: char| if matches!(c, ' '..='~') { c.to_string() } else { c.escape_unicode().to_string() };
    let line = |line: &str| {
        let line: String = line.trim().chars().map(printable).collect();
        let misleads = line.ends_with('\\') || DIRECTIVES.iter().any(|word| line.to_lowercase().starts_with(word));
        if misleads { format!("// \"{line}\"\n") } else { format!("// {line}\n") }
    };
    text.lines().map(line).collect()
}

/// Hands out the names of one name space.
#[derive(Default)]
pub struct Namer {
    /// Each name in use, with the last suffix that was tried on it.
    taken: HashMap<String, u32>,
}

impl Namer {
    /// A new name that is `wanted`, an identifier, with a suffix if need be.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_string();
        while KEYWORDS.contains(&*name) || self.taken.contains_key(&name) {
            let suffix = self.taken.entry(wanted.into()).or_default();
            *suffix += 1;
            name = format!("{wanted}_{suffix}");
        }
        self.taken.insert(name.clone(), 0);
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_a_name_or_a_harmless_comment() {
        let mut namer = Namer::default();
        let fresh = ["x", "x", "x_1", "r#type", "größe", "2 * y[i]", ""].map(|text| namer.fresh(&identifier(text)));
        assert_eq!(fresh, ["x", "x_1", "x_1_1", "type_1", "gru00f6u00dfe", "n2_y_i_", "n"]);
        assert_eq!(comment("synthesis off\né\\"), "// \"synthesis off\"\n// \"\\u{e9}\\\"\n");
    }
}
