// One row per queue, which opens to its charts. Only open rows have charts, so hundreds of queues stay cheap.
'use strict';

class QueueView extends View {
  static #OPEN_AT_FIRST = 4;
  /** How long a refusal or eviction keeps a queue marked. */
  static #MARKED_SECONDS = 10;
  /** The details of durable queues that are bad unless they are 0. */
  static #BAD_DETAILS = new Set(['trouble', 'damaged', 'unsendable', 'deadLettered']);
  static #CHARTS = [
    {title: 'Depth', keys: ['depth'], show: format.count},
    {title: 'Throughput', keys: ['in', 'out'], show: format.rate},
    {title: 'Refusals', keys: ['refused', 'evicted'], show: format.rate},
  ];

  #readings = new Readings();
  #charts = [];
  #counters = {};
  #facts = factList(this.fields.facts);
  #queue;

  constructor(name, position) {
    super('queue');
    this.name = name;
    setText(this.fields.name, name);
    this.root.open = position < QueueView.#OPEN_AT_FIRST;
    this.root.addEventListener('toggle', () => this.drawDetails());
  }

  /** `consumers` are the [kind, state] of its pipelines; `seconds` have passed since the last answer, if one came. */
  update(queue, consumers, {time, seconds}) {
    const refused = Object.values(queue.rejected).reduce((sum, count) => sum + count, 0);
    const counters = {in: queue.pushed, out: queue.popped, refused, evicted: queue.evicted};
    const reading = {time, depth: queue.size};
    for (const key of Object.keys(counters)) reading[key] = perSecond(counters[key], this.#counters[key], seconds);
    if (seconds == null && this.#queue) this.#readings.add({time: time - 0.001});
    this.#readings.add(reading);
    this.#counters = counters;
    this.#queue = queue;
    this.reading = reading;

    const used = Math.max(queue.slotsUsedPercent, queue.bytesUsedPercent);
    const badges = this.#badges(used, queue.listener ? [['listener', queue.listener.state], ...consumers] : consumers);
    this.troubled = badges.some(([, tone]) => tone);

    const {fields} = this;
    fields.badges.replaceChildren(...badges.map(([text, tone]) =>
      setText(Object.assign(document.createElement('span'), {className: 'badge'}), text, tone)));
    setText(fields.size, format.count(queue.size));
    setText(fields.capacity, `of ${format.count(queue.capacity)}`);
    setMeter(fields.fill, queue.slotsUsedPercent, queue.slotsUsedPercent >= NEARLY_FULL ? 'warn' : '');
    setText(fields.in, format.rate(reading.in));
    setText(fields.out, format.rate(reading.out));
    setText(fields.refused, format.rate(reading.refused), badIfAny(reading.refused));
    setText(fields.oldest, format.duration(queue.oldestAgeMillis));
    this.drawDetails();
  }

  #badges(used, consumers) {
    const recent = this.#readings.since(this.reading.time - QueueView.#MARKED_SECONDS);
    return [
      recent.some(reading => reading.refused > 0) && ['refusing', 'bad'],
      recent.some(reading => reading.evicted > 0) && ['evicting', 'bad'],
      this.#durable.trouble && [`${format.label(this.#queue.implementation)} trouble`, 'bad'],
      used >= NEARLY_FULL && [`${format.percent(Math.floor(used))} full`, 'warn'],
      ...consumers.map(([kind, state]) => state !== 'running' && [`${kind} ${state}`, STATE_TONES[state]]),
      this.#queue.closed && ['closed'],
    ].filter(Boolean);
  }

  drawDetails() {
    if (!this.root.open || this.root.hidden) {
      this.#removeCharts();
      return;
    }
    if (this.#charts.length === 0) {
      this.#charts = QueueView.#CHARTS.map(chart => new Chart(this.fields.charts, this.#readings, chart));
    }
    this.#charts.forEach(chart => chart.draw());
    this.#facts.update([...this.#queueFacts(), ...this.#durableFacts(), ...this.#listenerFacts()]);
  }

  #queueFacts() {
    const queue = this.#queue;
    const refusals = Object.entries(queue.rejected).filter(([, count]) => count > 0);
    return [
      ['Kind', `${queue.implementation}, ${queue.overflow}`],
      queue.rate > 0 && ['Rate limit', `${format.rate(queue.rate)}, burst ${format.count(queue.burst)}`],
      queue.maxBytes > 0 && ['Bytes', `${format.bytes(queue.bytesUsed)} of ${format.bytes(queue.maxBytes)}`],
      ['Peak depth', format.count(queue.peakSize)],
      ['Wait p50 · p90 · p99', format.percentiles(queue.waitMillis)],
      ['Pushed', format.count(queue.pushed)],
      ['Popped', format.count(queue.popped)],
      ...refusals.map(([reason, count]) => [`Refused: ${reason}`, format.count(count), 'bad']),
      queue.evicted > 0 && ['Evicted', format.count(queue.evicted), 'bad'],
    ].filter(Boolean);
  }

  /** A durable queue has further details, under the name of its implementation. */
  get #durable() {
    return this.#queue[this.#queue.implementation] ?? {};
  }

  #durableFacts() {
    return Object.entries(this.#durable).filter(([, value]) => value != null).map(([key, value]) => {
      const show = typeof value !== 'number' ? String : key.endsWith('Bytes') ? format.bytes : format.count;
      return [format.label(key), show(value), value && QueueView.#BAD_DETAILS.has(key) ? 'bad' : ''];
    });
  }

  #listenerFacts() {
    const {listener} = this.#queue;
    if (!listener) return [];
    const {p50, p90, p99} = listener.handlerNanos;
    return [
      ['Listener', `${listener.state} ×${listener.concurrency}`, STATE_TONES[listener.state]],
      ['Handler p50 · p90 · p99', format.percentiles({p50: p50 / 1e6, p90: p90 / 1e6, p99: p99 / 1e6})],
      ['Handled', format.count(listener.handled)],
      ...failureFacts(listener),
      deadLetterFact(listener),
    ];
  }

  #removeCharts() {
    this.#charts.splice(0).forEach(chart => chart.remove());
  }

  remove() {
    this.#removeCharts();
    super.remove();
  }
}
