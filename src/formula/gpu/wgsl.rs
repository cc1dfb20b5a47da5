//! Writes a program as WGSL, which follows shaders/formula/run.wgsl.
//!
//! Only numbers and the names of operations reach the shader, never the user's text.
//!
//! WGSL may assume that NaN never occurs. So each operation gets arguments within its domain, and a
//! value that the CPU could make NaN has a flag beside it. The value of node 7 is called `v7`, and
//! its flag `nan7`.

use crate::formula::expr::{Id, Node, Op};
use crate::formula::program::{MAX_TRIES, Move, Program, Routine, Step};
use rustc_hash::{FxHashMap, FxHashSet};

/// Rows are summed in runs of this many, which keeps the rounding error of a long sum small.
const ROWS_PER_RUN: u32 = 256;

/// This stands for infinity. It mirrors `HUGE` in run.wgsl.
const HUGE: f64 = 1e30;

/// This stands for NaN in the data. The shader knows it by its being far above `HUGE`.
const NAN_IN_DATA: f32 = f32::MAX;

/// The range of arguments whose exponential is a normal f32 below `HUGE`, as WGSL literals.
const EXP_MIN: &str = "-87.0";
const EXP_MAX: &str = "69.0";

/// About the least normal f32, as a WGSL literal. The logarithm of anything less is `-HUGE`.
const LOG_MIN: &str = "1.2e-38";

pub(super) struct Generated {
    /// The function `run_move`, and a function for each move that it can call.
    pub source: String,
    /// The columns that the moves read, one after another.
    pub data: Vec<f32>,
}

pub(super) fn generate(program: &Program) -> Generated {
    let mut writer = Writer {
        program,
        source: String::new(),
        data: Vec::new(),
        column_offsets: FxHashMap::default(),
        flagged: FxHashSet::default(),
    };
    for (index, routine) in program.routines.iter().enumerate() {
        writer.write_routine(index, routine);
    }
    writer.write_run_move();
    Generated {
        source: writer.source,
        data: writer.data,
    }
}

/// Converts a number for the shader, where nothing may be infinite.
pub(super) fn to_device(value: f64) -> f32 {
    value.clamp(-HUGE, HUGE) as f32
}

/// The WGSL of one node.
struct Expression {
    value: String,
    /// The value stands for NaN if any of these conditions holds.
    nan_conditions: Vec<String>,
}

impl Expression {
    fn new(value: impl Into<String>) -> Self {
        Self {
            value: value.into(),
            nan_conditions: Vec::new(),
        }
    }

    fn nan_if(mut self, condition: impl Into<String>) -> Self {
        self.nan_conditions.push(condition.into());
        self
    }
}

/// A primitive operation on operands that are not NaN. Its twin on the CPU is `Machine::apply`.
fn operation(op: Op, operands: [Id; 3]) -> Expression {
    let [a, b, c] = operands.map(|id| format!("v{id}"));
    match op {
        Op::Add => Expression::new(format!("{a} + {b}")),
        Op::Sub => Expression::new(format!("{a} - {b}")),
        Op::Mul => Expression::new(format!("{a} * {b}")),
        Op::Div => {
            let value = format!("{a} / select({b}, 1.0, {b} == 0.0)");
            Expression::new(value).nan_if(format!("{b} == 0.0"))
        }
        Op::MulAdd => Expression::new(format!("{a} * {b} + {c}")),
        Op::Min => Expression::new(format!("min({a}, {b})")),
        Op::Max => Expression::new(format!("max({a}, {b})")),
        Op::Less => Expression::new(format!("f32({a} < {b})")),
        Op::Equal => Expression::new(format!("f32({a} == {b})")),
        Op::Select => Expression::new(format!("select({b}, {c}, {a} == 0.0)")),
        Op::Neg => Expression::new(format!("-{a}")),
        Op::Abs => Expression::new(format!("abs({a})")),
        Op::Sqrt => Expression::new(format!("sqrt(max({a}, 0.0))")).nan_if(format!("{a} < 0.0")),
        Op::Floor => Expression::new(format!("floor({a})")),
        Op::Exp => {
            let value =
                format!("select(exp(clamp({a}, {EXP_MIN}, {EXP_MAX})), 0.0, {a} < {EXP_MIN})");
            // Overflow counts as NaN: a result that stuck at its greatest value would open false
            // modes beyond it.
            Expression::new(value).nan_if(format!("{a} > {EXP_MAX}"))
        }
        Op::Log => {
            let value = format!("select(log(max({a}, {LOG_MIN})), -HUGE, {a} < {LOG_MIN})");
            Expression::new(value).nan_if(format!("{a} < 0.0"))
        }
        Op::Sin => Expression::new(format!("sin({a})")),
        Op::Cos => Expression::new(format!("cos({a})")),
        Op::IsFinite => Expression::new(format!("f32(counts_as_finite({a}))")),
    }
}

/// The place of a slot of the thread's chain.
fn slot_place(slot: usize) -> String {
    format!("state[state_offset + {slot}u * LANES]")
}

/// The place of the current move's record of this index.
fn record_place(index: usize) -> String {
    format!("records[records_offset + (request.first_record + {index}u) * LANES]")
}

struct Writer<'a> {
    program: &'a Program,
    source: String,
    data: Vec<f32>,
    /// Where each column that has been used begins in `data`.
    column_offsets: FxHashMap<u32, usize>,
    /// The nodes that have a NaN flag.
    flagged: FxHashSet<Id>,
}

impl Writer<'_> {
    fn line(&mut self, text: impl AsRef<str>) {
        self.source.push_str(text.as_ref());
        self.source.push('\n');
    }

    /// The WGSL for whether a node stands for NaN.
    fn is_nan(&self, id: Id) -> String {
        if self.flagged.contains(&id) {
            format!("nan{id}")
        } else {
            "false".into()
        }
    }

    fn write_run_move(&mut self) {
        self.line("fn run_move() {");
        self.line("switch request.action {");
        for index in 0..self.program.routines.len() {
            self.line(format!("case {index}u: {{ move_{index}(); }}"));
        }
        self.line("default: {}");
        self.line("}");
        self.line("}");
    }

    fn write_routine(&mut self, index: usize, routine: &Routine) {
        self.line(format!("fn move_{index}() {{"));
        for step in &routine.steps {
            match *step {
                Step::Compute { id, ref node } => self.write_node(id, node),
                Step::BeginRows { sum, rows } => self.begin_rows(sum, rows),
                Step::EndRows { sum, term } => self.end_rows(sum, term),
                Step::BeginTries => {
                    self.line(format!(
                        "for (var tries = 0u; tries < {MAX_TRIES}u; tries++) {{"
                    ));
                }
            }
        }
        match routine.definition.until {
            Some(until) => self.end_tries(until, &routine.definition),
            None => self.write_stores(&routine.definition),
        }
        self.line("}");
    }

    fn begin_rows(&mut self, sum: Id, rows: u32) {
        self.flagged.insert(sum);
        self.line(format!("var v{sum} = 0.0;"));
        self.line(format!("var partial{sum} = 0.0;"));
        self.line(format!("var nan{sum} = false;"));
        self.line(format!("for (var row = 0u; row < {rows}u; row++) {{"));
    }

    fn end_rows(&mut self, sum: Id, term: Id) {
        self.line(format!("partial{sum} += v{term};"));
        self.line(format!("nan{sum} |= {};", self.is_nan(term)));
        self.line(format!("if row % {ROWS_PER_RUN}u == 0u {{"));
        self.line(format!("v{sum} += partial{sum};"));
        self.line(format!("partial{sum} = 0.0;"));
        self.line("}");
        self.line("}");
        self.line(format!("v{sum} += partial{sum};"));
    }

    /// Closes the loop of tries. The first try that passes stores its values and ends the move.
    fn end_tries(&mut self, until: Id, definition: &Move) {
        self.line(format!("if v{until} == 1.0 && !{} {{", self.is_nan(until)));
        self.write_stores(definition);
        self.line("return;");
        self.line("}");
        self.line("}");
    }

    /// Stores or records the move's values, with `HUGE` in the place of NaN.
    fn write_stores(&mut self, definition: &Move) {
        for (index, &id) in definition.values.iter().enumerate() {
            let place = match definition.slots.get(index) {
                Some(&slot) => slot_place(slot),
                None => record_place(index),
            };
            self.line(format!(
                "{place} = select(v{id}, HUGE, {});",
                self.is_nan(id)
            ));
        }
    }

    fn write_node(&mut self, id: Id, node: &Node) {
        let expression = match *node {
            Node::Constant(bits) => constant(f64::from_bits(bits)),
            Node::Slot(slot) => Expression::new(slot_place(slot as usize)),
            Node::Parameter(index) => {
                Expression::new(format!("parameters[parameters_offset + {index}u]"))
            }
            Node::Temperature => Expression::new("request.temperature"),
            Node::Uniform(_) => Expression::new("draw_uniform()"),
            Node::Column(column) => self.column(id, column),
            Node::Apply(op, operands) => self.apply(op, operands),
            Node::Pick { .. } | Node::RowSum { .. } => {
                unreachable!("a sum over rows is no single step")
            }
        };
        self.line(format!("let v{id}: f32 = {};", expression.value));
        if !expression.nan_conditions.is_empty() {
            let any_holds = expression.nan_conditions.join(") | (");
            self.line(format!("let nan{id} = ({any_holds});"));
            self.flagged.insert(id);
        }
    }

    /// Reads the current row of a column into the node `id`.
    fn column(&mut self, id: Id, column: u32) -> Expression {
        let offset = self.column_offset(column);
        let expression = Expression::new(format!("data[{offset}u + row]"));
        let values = &self.program.columns[column as usize];
        if values.iter().any(|value| value.is_nan()) {
            expression.nan_if(format!("v{id} > 2.0 * HUGE"))
        } else {
            expression
        }
    }

    /// Returns where a column begins in the data, and appends the column at its first use.
    fn column_offset(&mut self, column: u32) -> usize {
        if let Some(&offset) = self.column_offsets.get(&column) {
            return offset;
        }
        let offset = self.data.len();
        let values = self.program.columns[column as usize].iter();
        self.data.extend(values.map(|&value| {
            if value.is_nan() {
                NAN_IN_DATA
            } else {
                to_device(value)
            }
        }));
        self.column_offsets.insert(column, offset);
        offset
    }

    /// An operation, whose result is NaN outside its domain and wherever it inherits that.
    fn apply(&self, op: Op, operands: [Id; 3]) -> Expression {
        let Expression {
            value,
            nan_conditions: outside_domain,
        } = operation(op, operands);
        let [a, b, c] = operands;
        if op == Op::IsFinite {
            return Expression::new(format!("{value} * f32(!{})", self.is_nan(a)));
        }

        let mut nan_conditions = Vec::new();
        if op == Op::Select && self.is_nan(b) != self.is_nan(c) {
            if self.flagged.contains(&a) {
                nan_conditions.push(self.is_nan(a));
            }
            // Only the branch that is taken counts.
            let taken = format!(
                "select({}, {}, v{a} == 0.0)",
                self.is_nan(b),
                self.is_nan(c)
            );
            nan_conditions.push(taken);
        } else {
            for operand in operands {
                if self.flagged.contains(&operand) {
                    nan_conditions.push(self.is_nan(operand));
                }
            }
        }
        nan_conditions.extend(outside_domain);
        Expression {
            value,
            nan_conditions,
        }
    }
}

fn constant(value: f64) -> Expression {
    if value.is_nan() {
        Expression::new("0.0").nan_if("true")
    } else {
        Expression::new(format!("{:e}f", to_device(value)))
    }
}
