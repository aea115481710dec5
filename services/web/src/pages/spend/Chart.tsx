import { useState } from "react";
import "./chart.css";

type Point = { day: string; series: string; value: number };
type Props = {
  since: string;
  until: string;
  /** Largest first. */
  series: string[];
  points: Point[];
  format: (value: number) => string;
};

const DAY = 86_400_000;
const COLOURED = 4;
export const MOST_SERIES = COLOURED + 1;
const MOST_BARS = 92;

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const dayName = (at: number) =>
  new Date(at).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

/** A top for the axis whose quarters are round numbers. */
function topFor(largest: number) {
  const unit = 10 ** Math.floor(Math.log10((largest || 1) / 4));
  return 4 * unit * [1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10].find((step) => 4 * step * unit >= (largest || 1) * 0.999)!;
}

/** One bar a day or, over a long period, one for every few days. */
function barsOf({ since, until, series, points }: Props) {
  const first = Date.parse(since);
  const days = (Date.parse(until) - first) / DAY + 1;
  const span = Math.ceil(days / MOST_BARS);
  const bars = Array.from({ length: Math.ceil(days / span) }, (_, n) => ({
    from: first + n * span * DAY,
    parts: Array<number>(COLOURED + 1).fill(0),
  }));
  for (const point of points) {
    const rank = series.indexOf(point.series);
    const bar = bars[Math.floor((Date.parse(point.day) - first) / DAY / span)];
    if (bar) bar.parts[rank < 0 ? COLOURED : Math.min(rank, COLOURED)]! += point.value;
  }
  return { bars, span };
}

export function Chart(props: Props) {
  const { series, format } = props;
  const { bars, span } = barsOf(props);
  const [pointed, point] = useState<number>();
  const top = topFor(Math.max(...bars.map((bar) => sum(bar.parts))));
  const names = series.length > MOST_SERIES ? [...series.slice(0, COLOURED), "Others"] : series;
  const shown = bars[pointed ?? -1];
  const every = Math.ceil(bars.length / 8);
  return (
    <figure className="card padded chart">
      <figcaption className="row">
        {names.map((name, n) => (
          <span key={name} className="row">
            <span className="swatch" data-series={n} />
            {name}
            <span className="figure muted">{format(sum((shown ? [shown] : bars).map((bar) => bar.parts[n]!)))}</span>
          </span>
        ))}
        <span className="grow" />
        <span className="figure">{shown && (span > 1 ? `${span} days from ` : "") + dayName(shown.from)}</span>
      </figcaption>
      <div
        className="plot"
        role="img"
        aria-label="A bar for each day. The table below has the totals."
        onPointerLeave={() => point(undefined)}
      >
        {[0, 1, 2, 3, 4].map((quarter) => (
          <div key={quarter} className="gridline" style={{ bottom: `${quarter * 25}%` }}>
            <span className="figure muted">{format((top * quarter) / 4)}</span>
          </div>
        ))}
        {bars.map((bar, n) => (
          <div key={bar.from} className="day" onPointerEnter={() => point(n)}>
            {bar.parts.map(
              (value, rank) =>
                value > 0 && <div key={rank} data-series={rank} style={{ height: `${(100 * value) / top}%` }} />,
            )}
            {(bars.length - 1 - n) % every === 0 && <span className="figure muted">{dayName(bar.from)}</span>}
          </div>
        ))}
      </div>
    </figure>
  );
}
