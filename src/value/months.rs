//! The names of the months in the common European languages.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::text::fold;

/// A line for each language, without accents. A slash parts the forms of one month. Where two languages share an
/// abbreviation, the earlier has it.
const NAMES: [&str; 13] = [
    "january february march april may june july august september october november december",
    "januar/janner februar marz/maerz/mrz april mai juni juli august september oktober november dezember",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart/mrt april mei juni juli augustus september oktober november december",
    "januari februari mars/marts april maj juni juli augusti september oktober november desember",
    "styczen/stycznia luty/lutego marzec/marca kwiecien/kwietnia maja czerwiec/czerwca lipiec/lipca sierpien/sierpnia \
     wrzesien/wrzesnia pazdziernika listopada grudzien/grudnia",
    "leden/ledna unora brezen/brezna duben/dubna kveten/kvetna cerven/cervna cervenec/cervence srpen/srpna zari \
     rijen/rijna listopadu prosinec/prosince",
    "ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
    "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesakuuta heinakuuta elokuuta syyskuuta lokakuuta \
     marraskuuta joulukuuta",
    "январь/января февраль/февраля марта апрель/апреля маи/мая июнь/июня июль/июля августа сентябрь/сентября \
     октябрь/октября ноябрь/ноября декабрь/декабря",
];

/// Each name, and each start of one that has three letters or more and that no other month of its language has.
static MONTHS: LazyLock<FxHashMap<&str, u16>> = LazyLock::new(|| {
    let mut months = FxHashMap::default();
    for language in NAMES {
        let forms =
            (1..).zip(language.split(' ')).flat_map(|(month, forms)| forms.split('/').map(move |form| (month, form)));
        for (month, name) in forms.clone() {
            let is_own = |start: &&str| forms.clone().all(|(other, name)| other == month || !name.starts_with(start));
            for start in name.char_indices().skip(3).map(|(end, _)| &name[..end]).filter(is_own).chain([name]) {
                months.entry(start).or_insert(month);
            }
        }
    }
    months
});

/// The month, from 1, that a word names or abbreviates.
pub(crate) fn month_of(word: &str) -> Option<u16> {
    MONTHS.get(&*fold(word)).copied()
}
