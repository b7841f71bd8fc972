// Keeps a queue's recent readings and draws them with uPlot.
'use strict';

/** The readings of the last five minutes. A reading has a `time` in seconds; a value that it lacks is a gap. */
class Readings {
  static #KEPT_SECONDS = 300;
  #all = [];

  add(reading) {
    this.#all = [...this.#all.filter(kept => kept.time >= reading.time - Readings.#KEPT_SECONDS), reading];
  }

  column(key) {
    return this.#all.map(reading => reading[key] ?? null);
  }
}

/** A chart of some keys of the readings, each in the colour of the CSS variable of its name. */
class Chart extends View {
  static #HEIGHT = 132;
  static #LEAST_SECONDS = 30;

  constructor(parent, readings, {title, keys, show}) {
    super('chart');
    this.readings = readings;
    this.keys = keys;
    setText(this.fields.title, title);
    parent.append(this.root);

    const {plot} = this.fields;
    const size = () => ({width: plot.clientWidth, height: Chart.#HEIGHT});
    // Looked up at each drawing, so that the chart follows a change between light and dark.
    const colour = (name, alpha = '') => () => getComputedStyle(plot).getPropertyValue(`--${name}`) + alpha;
    const axis = {stroke: colour('muted'), font: '11px system-ui, sans-serif', ticks: {show: false}};
    const clock = seconds => format.time(new Date(seconds * 1000));
    this.plot = new uPlot({
      ...size(),
      padding: [8, 4, 0, 0],
      cursor: {y: false, drag: {x: false, y: false}, points: {show: false}},
      legend: {markers: {width: 0, fill: (_, series) => `var(--${keys[series - 1]})`}},
      scales: {
        // From the data, since uPlot would spread a single reading over a day.
        x: {range: ({data: [times]}) => [Math.min(times[0], times.at(-1) - Chart.#LEAST_SECONDS), times.at(-1)]},
        y: {range: (_, least, most) => [0, Math.max(most * 1.1, 4)]},
      },
      axes: [
        {...axis, size: 24, space: 90, grid: {show: false}, values: (plot, times) => times.map(
          // A label at the very end would be cut off.
          time => (plot.valToPos(time, 'x') > plot.over.clientWidth - 24 ? '' : clock(time)))},
        {...axis, size: 42, space: 24, grid: {stroke: colour('line'), width: 1}, values: (_, ticks) => ticks.map(format.short)},
      ],
      series: [{}, ...keys.map((key, position) => ({
        label: key,
        stroke: colour(key),
        fill: colour(key, '1c'),
        width: 1.75,
        // In a healthy queue the two lines coincide, and the dashes let both show.
        dash: position === 0 ? [] : [5 * devicePixelRatio, 3 * devicePixelRatio],
        points: {show: false},
        value: (plot, value, series, hovered) => show(hovered == null ? plot.data[series].at(-1) : value),
      }))],
    }, this.#data(), plot);
    this.resizing = new ResizeObserver(() => plot.clientWidth > 0 && this.plot.setSize(size()));
    this.resizing.observe(plot);
  }

  #data() {
    return ['time', ...this.keys].map(key => this.readings.column(key));
  }

  draw() {
    this.plot.setData(this.#data());
  }

  remove() {
    this.resizing.disconnect();
    this.plot.destroy();
    super.remove();
  }
}
