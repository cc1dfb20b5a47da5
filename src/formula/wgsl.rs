//! A program as WGSL. Only numbers and the names of operations reach the shader, never the user's text.
//!
//! WGSL may assume that NaN never occurs. So each operation gets arguments within its domain, and a
//! value that the CPU would make NaN has a flag beside it.

use super::graph::{Id, Node, Op};
use super::program::{MAX_TRIES, Program, Routine, Step};
use rustc_hash::{FxHashMap, FxHashSet};

/// Rows are summed in runs of this many, which keeps the rounding of long sums small.
const RUN: u32 = 256;
const HUGE: f64 = 1e30;

/// The source of `act`, and the data that it reads.
pub(super) fn generate(program: &Program) -> (String, Vec<f32>) {
    let mut writer = Writer {
        program,
        lines: Vec::new(),
        flagged: FxHashSet::default(),
        offsets: FxHashMap::default(),
        data: Vec::new(),
    };
    program
        .routines
        .iter()
        .enumerate()
        .for_each(|(index, routine)| writer.routine(index, routine));
    let cases: String = (0..program.routines.len())
        .map(|index| format!("case {index}u: {{ move_{index}(); }}\n"))
        .collect();
    (
        format!(
            "{}\nfn act() {{ switch turn.action {{\n{cases}default: {{}} }} }}\n",
            writer.lines.join("\n")
        ),
        writer.data,
    )
}

pub(super) fn narrowed(value: f64) -> f32 {
    value.clamp(-HUGE, HUGE) as f32
}

/// The value, and when its arguments are outside its domain. Twin of `cpu::Memory::apply`.
fn operation(op: Op, [a, b, c]: &[String; 3]) -> (String, Option<String>) {
    let value = match op {
        Op::Add => format!("{a} + {b}"),
        Op::Sub => format!("{a} - {b}"),
        Op::Mul => format!("{a} * {b}"),
        Op::Div => {
            return (
                format!("{a} / select({b}, 1.0, {b} == 0.0)"),
                Some(format!("{b} == 0.0")),
            );
        }
        Op::MulAdd => format!("{a} * {b} + {c}"),
        Op::Min => format!("min({a}, {b})"),
        Op::Max => format!("max({a}, {b})"),
        Op::Less => format!("f32({a} < {b})"),
        Op::Equal => format!("f32({a} == {b})"),
        Op::Select => format!("select({b}, {c}, {a} == 0.0)"),
        Op::Neg => format!("-{a}"),
        Op::Abs => format!("abs({a})"),
        Op::Sqrt => return (format!("sqrt(max({a}, 0.0))"), Some(format!("{a} < 0.0"))),
        Op::Floor => format!("floor({a})"),
        // A result that stuck at some greatest value would open false modes beyond it.
        Op::Exp => {
            return (
                format!("select(exp(clamp({a}, -87.0, 69.0)), 0.0, {a} < -87.0)"),
                Some(format!("{a} > 69.0")),
            );
        }
        Op::Log => {
            return (
                format!("select(log(max({a}, 1.2e-38)), -HUGE, {a} < 1.2e-38)"),
                Some(format!("{a} < 0.0")),
            );
        }
        Op::Sin => format!("sin({a})"),
        Op::Cos => format!("cos({a})"),
        Op::IsFinite => format!("f32(is_moderate({a}))"),
    };
    (value, None)
}

struct Writer<'a> {
    program: &'a Program,
    lines: Vec<String>,
    /// Node n is `vn`, and these have a flag `bn`.
    flagged: FxHashSet<Id>,
    offsets: FxHashMap<u32, usize>,
    data: Vec<f32>,
}

impl Writer<'_> {
    fn flag(&self, id: Id) -> String {
        if self.flagged.contains(&id) {
            format!("b{id}")
        } else {
            "false".into()
        }
    }

    fn routine(&mut self, index: usize, Routine { action, steps }: &Routine) {
        self.lines.push(format!("fn move_{index}() {{"));
        for step in steps {
            let line = match *step {
                Step::Compute(id, ref node) => self.compute(id, node),
                Step::BeginRows { sum, rows } => {
                    self.flagged.insert(sum);
                    format!(
                        "var v{sum} = 0.0; var p{sum} = 0.0; var b{sum} = false;\nfor (var row = 0u; row < {rows}u; row++) {{"
                    )
                }
                Step::EndRows { sum, term } => format!(
                    "p{sum} += v{term}; b{sum} |= {};\nif row % {RUN}u == 0u {{ v{sum} += p{sum}; p{sum} = 0.0; }} }}\nv{sum} += p{sum};",
                    self.flag(term)
                ),
                Step::BeginTries => {
                    format!("for (var tries = 0u; tries < {MAX_TRIES}u; tries++) {{")
                }
            };
            self.lines.push(line);
        }
        let store = |(index, &id): (usize, &Id)| {
            let target = match action.slots.get(index) {
                Some(slot) => format!("state[own_state + {slot}u * LANES]"),
                None => format!("records[own_records + (turn.record + {index}u) * LANES]"),
            };
            format!("{target} = select(v{id}, HUGE, {});\n", self.flag(id))
        };
        let stores: String = action.values.iter().enumerate().map(store).collect();
        self.lines.push(match action.until {
            Some(id) => format!(
                "if v{id} == 1.0 && !{} {{\n{stores}return; }} }} }}",
                self.flag(id)
            ),
            None => format!("{stores}}}"),
        });
    }

    fn compute(&mut self, id: Id, node: &Node) -> String {
        let (value, flags) = match *node {
            Node::Constant(bits) if f64::from_bits(bits).is_nan() => {
                ("0.0".into(), vec!["true".into()])
            }
            Node::Constant(bits) => (format!("{:e}f", narrowed(f64::from_bits(bits))), vec![]),
            Node::Slot(slot) => (format!("state[own_state + {slot}u * LANES]"), vec![]),
            Node::Parameter(index) => (format!("parameters[own_parameters + {index}u]"), vec![]),
            Node::Temperature => ("turn.temperature".into(), vec![]),
            Node::Uniform(_) => ("uniform_number()".into(), vec![]),
            Node::Column(column) => {
                let values = &self.program.columns[column as usize];
                let offset = *self.offsets.entry(column).or_insert_with(|| {
                    self.data.extend(values.iter().map(|&value| {
                        if value.is_nan() {
                            f32::MAX
                        } else {
                            narrowed(value)
                        }
                    }));
                    self.data.len() - values.len()
                });
                let flag = values
                    .iter()
                    .any(|value| value.is_nan())
                    .then(|| format!("v{id} > 2.0 * HUGE"));
                (format!("data[{offset}u + row]"), Vec::from_iter(flag))
            }
            Node::Apply(op, operands) => {
                let ((value, own), [a, b, c]) = (
                    operation(op, &operands.map(|id| format!("v{id}"))),
                    operands.map(|id| self.flag(id)),
                );
                match op {
                    Op::IsFinite => (format!("{value} * f32(!{a})"), vec![]),
                    Op::Select if b != c => (
                        value,
                        vec![a, format!("select({b}, {c}, v{} == 0.0)", operands[0])],
                    ),
                    _ => (value, [a, b, c].into_iter().chain(own).collect()),
                }
            }
            Node::Pick(..) | Node::RowSum(..) => unreachable!("a sum over rows is no single step"),
        };
        let flags = Vec::from_iter(
            flags
                .into_iter()
                .filter(|flag| flag != "false")
                .map(|flag| format!("({flag})")),
        );
        if flags.is_empty() {
            return format!("let v{id}: f32 = {value};");
        }
        self.flagged.insert(id);
        format!(
            "let v{id}: f32 = {value}; let b{id} = {};",
            flags.join(" | ")
        )
    }
}
