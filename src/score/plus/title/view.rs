//! The records as the title model is shown them: without the attributes that it should not read.
//!
//! Records that differ only in such attributes become one. A column of noise then changes nothing that the model learns.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::groups::{Groups, numbered};
use crate::ids::{Id, RecordId};
use crate::score::{Candidate, Input, Origin, Record};
use crate::text::Attribute;

pub(crate) struct View<'a> {
    pub input: &'a Input<'a>,
    records: Vec<(&'a str, Cow<'a, [Attribute]>)>,
    pub origins: Vec<Origin<'a>>,
    pub candidates: Cow<'a, [Candidate]>,
    pub exclusive: Groups<RecordId, u32>,
    /// For each of the job's records, its record here. It is empty if they are the same.
    pub stand_ins: Vec<RecordId>,
}

/// A pair of the job's records as a pair of the view's.
pub(super) fn stand_in(stand_ins: &[RecordId], pair: Candidate) -> Candidate {
    if stand_ins.is_empty() {
        return pair;
    }
    let (a, b) = (stand_ins[pair.left], stand_ins[pair.right]);
    Candidate { left: a.min(b), right: a.max(b), ..pair }
}

impl<'a> View<'a> {
    /// `is_hidden` is asked of each attribute's key. Without `scores_candidates`, the model only learns the terms.
    pub(crate) fn new(input: &'a Input, is_hidden: impl Fn(&str) -> bool, scores_candidates: bool) -> Self {
        let shown = |record: &Record<'a>| match record.attributes.iter().any(|(key, _)| is_hidden(key)) {
            true => (record.text, record.attributes.iter().filter(|(key, _)| !is_hidden(key)).cloned().collect()),
            false => (record.text, Cow::Borrowed(record.attributes)),
        };
        let records: Vec<_> = input.records.iter().map(shown).collect();
        let candidates = if scores_candidates { input.candidates } else { &[] };
        if records.iter().all(|(_, attributes)| matches!(attributes, Cow::Borrowed(_))) {
            return Self {
                input,
                records,
                origins: input.origins.clone(),
                candidates: candidates.into(),
                exclusive: input.exclusive.clone(),
                stand_ins: Vec::new(),
            };
        }
        let places = input.origins.iter().map(|origin| (origin.source, origin.block, origin.is_alias));
        let stand_ins: Vec<RecordId> =
            numbered(records.iter().zip(input.exclusive.iter()).zip(places)).into_iter().map(RecordId).collect();
        let (mut distinct, mut origins, mut exclusive) = (Vec::new(), Vec::new(), Groups::default());
        for (((record, origin), keys), stand_in) in
            records.into_iter().zip(&input.origins).zip(input.exclusive.iter()).zip(&stand_ins)
        {
            if stand_in.index() == distinct.len() {
                distinct.push(record);
                origins.push(*origin);
                exclusive.push(keys.iter().copied());
            }
        }
        let mut candidates: Vec<_> = candidates.iter().map(|pair| stand_in(&stand_ins, *pair)).collect();
        candidates.par_sort_by_key(|pair| (pair.left, pair.right));
        candidates.dedup_by_key(|pair| (pair.left, pair.right));
        Self { input, records: distinct, origins, candidates: candidates.into(), exclusive, stand_ins }
    }

    pub(crate) fn records(&self) -> Vec<Record<'_>> {
        self.records.iter().map(|(text, attributes)| Record { text, attributes }).collect()
    }
}
