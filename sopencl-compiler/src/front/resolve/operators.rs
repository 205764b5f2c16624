//! The operators as functions that a probe can call. All uses on the same types share one.

use super::probe::calling;
use std::ops;

macro_rules! unary {
    ($($name:ident $method:ident)*) => {$(
        pub fn $method<T: ops::$name>((operand,): (T,)) -> T::Output {
            calling();
            T::$method(operand)
        }
    )*};
}

macro_rules! binary {
    ($($name:ident $method:ident $assigning:ident $assign:ident)*) => {$(
        pub fn $method<L: ops::$name<R>, R>((left, right): (L, R)) -> L::Output {
            calling();
            L::$method(left, right)
        }

        pub fn $assign<L: ops::$assigning<R>, R>((left, right): (&mut L, R)) {
            calling();
            L::$assign(left, right);
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident $method:ident)*) => {$(
        pub fn $method<L: ?Sized + $name<R>, R: ?Sized>((left, right): (&L, &R)) -> bool {
            L::$method(left, right)
        }
    )*};
}

unary!(Neg neg Not not);
binary! {
    Add add AddAssign add_assign Sub sub SubAssign sub_assign Mul mul MulAssign mul_assign
    Div div DivAssign div_assign Rem rem RemAssign rem_assign Shl shl ShlAssign shl_assign Shr shr ShrAssign shr_assign
    BitAnd bitand BitAndAssign bitand_assign BitOr bitor BitOrAssign bitor_assign BitXor bitxor BitXorAssign bitxor_assign
}
comparisons!(PartialEq eq PartialEq ne PartialOrd lt PartialOrd le PartialOrd gt PartialOrd ge);
