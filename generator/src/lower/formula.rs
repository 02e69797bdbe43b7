//! Parses weight formulas.

use num_traits::Signed;
use syn::{BinOp, Expr, Lit, UnOp};

use crate::ir::{Formula, Operator, Term};

/// These bound the parser's recursion as well as the size of the generated function.
const MAX_LENGTH: usize = 256;
const MAX_DEPTH: usize = 16;

/// A formula must give a weight for every length from 1 to this.
const CHECKED_COUNTS: u32 = 1000;

/// What a formula may hold, as the help of an error.
pub(super) const GRAMMAR: &str = "use whole numbers, `+ - * /`, brackets, `floor`, `ceil`, `min`, \
    `max` and one variable whose name ends in `_count`";

/// Parses a formula, or says what is wrong with it.
pub(super) fn parse(source: &str) -> Result<Formula, String> {
    screen(source)?;
    let expression = syn::parse_str(source).map_err(|why| format!("is not arithmetic: {why}"))?;
    let mut variable = None;
    let term = lower(&expression, &mut variable)?;
    for count in 1..=CHECKED_COUNTS {
        let fault = match term.value(count) {
            None => "divides by zero or overflows",
            Some(value) if value.is_negative() => "is negative",
            Some(_) => continue,
        };
        return Err(match &variable {
            Some(name) => format!("{fault} when `{name}` is {count}"),
            None => fault.to_owned(),
        });
    }
    let source = source.split_whitespace().collect::<Vec<_>>().join(" ");
    Ok(Formula {
        source,
        variable,
        term,
    })
}

/// Refuses what Rust's parser would skip as a comment, or recurse too deeply on.
fn screen(source: &str) -> Result<(), String> {
    if source.len() > MAX_LENGTH {
        return Err(format!("is longer than the limit of {MAX_LENGTH} bytes"));
    }
    let (mut depth, mut previous) = (0_usize, '(');
    for c in source.chars().filter(|c| !c.is_ascii_whitespace()) {
        match c {
            '(' if depth == MAX_DEPTH => {
                return Err(format!("has brackets deeper than the limit of {MAX_DEPTH}"));
            }
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            '+' | '-' | '*' | '/' => {
                let is_sign = c == '-' && previous != '-';
                if "+-*/".contains(previous) && !is_sign {
                    return Err(format!("has `{previous}{c}`, which is not an operator"));
                }
            }
            ',' | '_' | '0'..='9' | 'a'..='z' | 'A'..='Z' => {}
            _ => return Err(format!("cannot hold `{c}`")),
        }
        previous = c;
    }
    Ok(())
}

fn lower(expression: &Expr, variable: &mut Option<String>) -> Result<Term, String> {
    let binary = |operator, left, right| Term::Binary(operator, Box::new(left), Box::new(right));
    match expression {
        Expr::Paren(inner) => lower(&inner.expr, variable),
        Expr::Lit(syn::ExprLit {
            lit: Lit::Int(number),
            ..
        }) => {
            let text = number.to_string();
            let value = text.parse().map(Term::Int);
            value.map_err(|_| {
                format!(
                    "has `{text}`, which is not a whole number up to {}",
                    u32::MAX
                )
            })
        }
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => Ok(binary(
            Operator::Minus,
            Term::Int(0),
            lower(&unary.expr, variable)?,
        )),
        Expr::Binary(sides) => {
            let operator = match sides.op {
                BinOp::Add(_) => Operator::Plus,
                BinOp::Sub(_) => Operator::Minus,
                BinOp::Mul(_) => Operator::Times,
                BinOp::Div(_) => Operator::Over,
                _ => return Err("has an unknown operator".into()),
            };
            Ok(binary(
                operator,
                lower(&sides.left, variable)?,
                lower(&sides.right, variable)?,
            ))
        }
        Expr::Call(call) => {
            let function = name(&call.func)?;
            let arguments = call.args.iter().map(|argument| lower(argument, variable));
            let mut arguments = arguments.collect::<Result<Vec<_>, _>>()?.into_iter();
            let term = match (function.as_str(), arguments.len()) {
                ("floor", 1) => arguments.next().map(|term| Term::Floor(term.into())),
                ("ceil", 1) => arguments.next().map(|term| Term::Ceil(term.into())),
                ("min", 2..) => arguments.reduce(|a, b| binary(Operator::Min, a, b)),
                ("max", 2..) => arguments.reduce(|a, b| binary(Operator::Max, a, b)),
                ("floor" | "ceil" | "min" | "max", _) => None,
                _ => return Err(format!("calls the unknown function `{function}`")),
            };
            term.ok_or_else(|| format!("gives `{function}` the wrong number of arguments"))
        }
        _ => match name(expression)? {
            name if !name.ends_with("_count") => Err(format!("uses the unknown variable `{name}`")),
            name => match variable.get_or_insert_with(|| name.clone()) {
                first if *first == name => Ok(Term::Count),
                first => Err(format!("uses two variables, `{first}` and `{name}`")),
            },
        },
    }
}

fn name(expression: &Expr) -> Result<String, String> {
    let name = match expression {
        Expr::Path(path) => path.path.get_ident(),
        _ => None,
    };
    name.map(ToString::to_string)
        .ok_or_else(|| "is not arithmetic".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_follow_exact_arithmetic() {
        for (source, count, want) in [
            ("1 + floor(order_count / 40)", 39, 1),
            ("1 + floor(order_count / 40)", 40, 2),
            ("floor(order_count / 3 * 3)", 7, 7),
            ("ceil(order_count / 40)", 41, 2),
            ("order_count / 2", 3, 2),
            ("max(1, min(10, id_count, 8))", 9, 8),
            ("10 - 2 - 3", 0, 5),
            ("10 + -2 * 3", 0, 4),
            ("2 * (1 +\r\n order_count)", 2, 6),
            ("ceil(100 / order_count)", 0, u32::MAX),
            ("order_count - 1", 0, 0),
        ] {
            assert_eq!(
                parse(source).unwrap().weight(count),
                want,
                "{source} at {count}"
            );
        }
    }

    #[test]
    fn bad_formulas_say_why() {
        let (long, deep) = (
            "1+".repeat(200) + "1",
            "(".repeat(17) + "1" + &")".repeat(17),
        );
        for (source, want) in [
            (
                "1 + order_count // 40",
                "has `//`, which is not an operator",
            ),
            ("1 /* order_count */", "has `/*`, which is not an operator"),
            ("2 ** order_count", "has `**`, which is not an operator"),
            ("order_count % 2", "cannot hold `%`"),
            ("1.5 * order_count", "cannot hold `.`"),
            (
                "0x10",
                "has `0x10`, which is not a whole number up to 4294967295",
            ),
            (
                "40order_count",
                "has `40order_count`, which is not a whole number up to 4294967295",
            ),
            ("round(order_count)", "calls the unknown function `round`"),
            ("floor(1, 2)", "gives `floor` the wrong number of arguments"),
            ("limit / 100", "uses the unknown variable `limit`"),
            (
                "a_count + b_count",
                "uses two variables, `a_count` and `b_count`",
            ),
            ("1 / 0", "divides by zero or overflows"),
            (
                "max(1, 1 / (n_count - 3))",
                "divides by zero or overflows when `n_count` is 3",
            ),
            ("5 - n_count", "is negative when `n_count` is 6"),
            ("return 1", "is not arithmetic"),
            (&long, "is longer than the limit of 256 bytes"),
            (&deep, "has brackets deeper than the limit of 16"),
        ] {
            assert_eq!(parse(source).unwrap_err(), want, "{source}");
        }
    }

    #[test]
    fn the_deepest_input_within_the_limits_fits_the_stack() {
        for piece in [
            "1+", "-(", "if ", "box ", "move ", "break ", "match ", "a as ", "*-",
        ] {
            let source = piece.repeat(255 / piece.len()) + "1";
            assert_eq!(parse(&source).is_ok(), piece == "1+", "{piece}");
        }
    }
}
