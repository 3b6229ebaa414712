//! Options that take one of a few named values.

/// An option whose values have names, as flags and configs spell them.
pub trait Choice: Copy + Send + Sync + 'static {
    /// Every value, in the order in which the help lists them.
    const ALL: &[Self];

    /// The value's name, such as `msm-plus`.
    fn name(self) -> &'static str;

    /// One line that describes the value, which may be empty.
    fn help(self) -> &'static str;

    /// Other names that are accepted for the value.
    fn aliases(self) -> &'static [&'static str];

    /// The value that has this name or alias.
    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|value| value.name() == name || value.aliases().contains(&name))
    }
}

/// Declares a public enum that is a [`Choice`]. Each variant has its name, any aliases, and its help.
macro_rules! choices {
    ($(#[$meta:meta])* $type:ident { $($variant:ident = $name:literal $(| $alias:literal)*: $help:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $type {
            $(#[doc = concat!("`", $name, "`. ", $help)] $variant,)+
        }

        impl $crate::choice::Choice for $type {
            const ALL: &[Self] = &[$(Self::$variant),+];

            fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)+ }
            }

            fn help(self) -> &'static str {
                match self { $(Self::$variant => $help,)+ }
            }

            fn aliases(self) -> &'static [&'static str] {
                match self { $(Self::$variant => &[$($alias),*],)+ }
            }
        }
    };
}

pub(crate) use choices;
