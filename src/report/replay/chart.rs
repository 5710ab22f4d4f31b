//! Line charts over time. Only the lines are SVG, so that labels keep their size on a narrow screen.

use jiff::Timestamp;

use super::{dollars, percent};
use crate::replay::Summary;
use crate::replay::summary::{Period, Usage};

const DAY: i64 = 24 * 3600;

/// A name, which is also its class, and its usage in a period.
pub type Line = (&'static str, fn(&Period) -> Option<Usage>);

/// In the order of drawing.
const LINES: [Line; 3] = [
    ("observed", |period| period.observed),
    ("proposed", |period| Some(period.proposed)),
    ("simulated", |period| Some(period.simulated)),
];

pub struct Chart<'a> {
    summary: &'a Summary,
    title: String,
    value: fn(Usage) -> f64,
    show: fn(f64) -> String,
    top: f64,
    /// A period without requests costs nothing, but has no hit rate.
    skips_idle: bool,
}

pub fn lines(summary: &Summary) -> impl DoubleEndedIterator<Item = Line> {
    LINES.into_iter().skip(usize::from(summary.observed.is_none()))
}

impl<'a> Chart<'a> {
    pub fn hit_rate(summary: &'a Summary) -> Self {
        Self {
            summary,
            title: "Hit rate".to_owned(),
            value: |it| it.hit_rate,
            show: percent,
            top: 1.0,
            skips_idle: true,
        }
    }

    pub fn cost(summary: &'a Summary) -> Self {
        let periods = summary.timeline.periods.iter();
        let usages =
            periods.flat_map(|period| lines(summary).filter_map(move |line| line.1(period)));
        let most = usages.map(|usage| usage.cost_usd).fold(1e-4, f64::max);
        let unit = 10_f64.powf(most.log10().floor());
        let top =
            [1.0, 2.0, 4.0, 6.0, 8.0].into_iter().find(|it| it * unit >= most).unwrap_or(10.0);
        let length = std::time::Duration::from_secs(summary.timeline.period_seconds.unsigned_abs());
        let title = format!("Input cost per {}", crate::provider::format_ttl(length));
        Self {
            summary,
            title,
            value: |it| it.cost_usd,
            show: dollars,
            top: top * unit,
            skips_idle: false,
        }
    }

    pub fn html(&self) -> String {
        let Self { summary, title, .. } = self;
        let periods = &summary.timeline.periods;
        let scale = [1.0, 0.5, 0.0].map(|share| (self.show)(self.top * share).replace(".0%", "%"));
        let ends = [0, periods.len() / 2, periods.len() - 1].map(|it| label(summary, &periods[it]));
        let spans = |labels: [String; 3]| labels.map(|it| format!("<span>{it}</span>")).concat();
        let paths: String = lines(summary).map(|line| self.path(line)).collect();
        let tips: String =
            periods.iter().enumerate().map(|(x, period)| self.tip(x, period)).collect();
        format!(
            "<figure class=\"chart\"><figcaption>{title}</figcaption>\
             <div class=\"y\" aria-hidden=\"true\">{}</div>\
             <svg role=\"img\" aria-label=\"{title} over time; the table below has the figures\" \
             viewBox=\"0 0 {width} 100\" preserveAspectRatio=\"none\">\
             <path class=\"grid\" d=\"M0 0H{width}M0 50H{width}M0 100H{width}\"/>{paths}{tips}</svg>\
             <div class=\"x\" aria-hidden=\"true\">{}</div></figure>\n",
            spans(scale),
            spans(ends),
            width = periods.len(),
        )
    }

    fn path(&self, (name, usage): Line) -> String {
        let periods = self.summary.timeline.periods.iter().enumerate();
        let points = periods.filter(|(_, it)| it.requests > 0 || !self.skips_idle).filter_map(
            |(x, period)| {
                let y = 100.0 - 100.0 * (self.value)(usage(period)?) / self.top;
                Some(format!("{x}.1 {y:.1} {x}.9 {y:.1}"))
            },
        );
        format!("<path class=\"line {name}\" d=\"M{}\"/>", points.collect::<Vec<_>>().join(" "))
    }

    fn tip(&self, x: usize, period: &Period) -> String {
        let figure = |(name, usage): Line| {
            Some(format!("\n{name}: {}", (self.show)((self.value)(usage(period)?))))
        };
        let figures: String = lines(self.summary).rev().filter_map(figure).collect();
        let when = label(self.summary, period);
        format!("<rect x=\"{x}\" width=\"1\" height=\"100\"><title>{when}{figures}</title></rect>")
    }
}

/// When a period starts, as finely as tells it from the others.
pub fn label(summary: &Summary, period: &Period) -> String {
    let length = summary.timeline.period_seconds;
    let pattern = match length {
        _ if summary.span.is_none() => return format!("request {}", period.start.max(1)),
        ..60 => "%H:%M:%S",
        DAY.. => "%Y-%m-%d",
        _ if length * summary.timeline.periods.len() as i64 > DAY => "%b %-d %H:%M",
        _ => "%H:%M",
    };
    Timestamp::from_second(period.start).unwrap_or_default().strftime(pattern).to_string()
}
