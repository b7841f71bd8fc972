// One row per queue, which opens to its charts. Only open rows near the screen have charts, so hundreds of queues stay cheap.
'use strict';

class TroubleView extends View {
  constructor() {
    super('trouble');
  }

  update({cause, remedy}, isEarly) {
    this.root.classList.toggle('early', isEarly);
    setText(this.fields.cause, cause);
    setText(this.fields.remedy, remedy);
  }
}

class QueueView extends View {
  static #OPEN_AT_FIRST = 4;
  /** The kinds of trouble whose label does not read well on a badge. */
  static #BADGES = {'full-slots': 'full by slots', 'full-bytes': 'full by bytes', storage: 'storage trouble'};
  /** The details of durable queues that are bad unless they are 0. */
  static #BAD_DETAILS = new Set(['trouble', 'damaged', 'unsendable', 'deadLettered', 'expired']);
  /** The action that the button offers in each state of the consumer. */
  static #CONTROLS = {running: 'pause', blocked: 'pause', paused: 'resume', stopped: 'start'};
  static #CHARTS = [
    {title: 'Depth', keys: ['depth'], show: format.count},
    {title: 'Throughput', keys: ['in', 'out'], show: format.rate},
    {title: 'Refusals', keys: ['refused', 'evicted'], show: format.rate},
  ];

  #readings = new Readings();
  #charts = [];
  #counters = {};
  #facts = factList(this.fields.facts);
  #badges = new ViewList(this.fields.badges, () => new TextView('badge'));
  #troubles = new ViewList(this.fields.troubles, () => new TroubleView());
  #deadLetters;
  #keys;
  #nearScreen = false;
  #watcher = new IntersectionObserver(entries => {
    this.#nearScreen = entries.at(-1).isIntersecting;
    this.drawDetails();
  }, {rootMargin: '2000px'});
  #queue;
  #consumer;

  constructor(name, position) {
    super('queue');
    this.name = name;
    setText(this.fields.name, name);
    this.root.open = position < QueueView.#OPEN_AT_FIRST;
    this.root.addEventListener('toggle', () => this.drawDetails());
    this.#watcher.observe(this.root);
    this.#deadLetters = new DeadLettersView(name);
    this.#keys = new KeysView(name);
    this.root.append(this.#keys.root, this.#deadLetters.root);
    this.fields.control.addEventListener('click', () => actions.control(name, QueueView.#CONTROLS[this.#consumer.state]));
  }

  /** Returns 0 for a queue in trouble, 1 for one with a backlog or dead letters, and 2 for a healthy one. */
  static rankOf({troubles, backlog, deadLetters}) {
    return troubles.length > 0 ? 0 : backlog || deadLetters > 0 ? 1 : 2;
  }

  get showsAList() {
    return this.root.open && (this.#deadLetters.root.open || this.#keys.root.open);
  }

  /** `pipeline` is the one that reads it, if any; `seconds` have passed since the last answer, if that is comparable. */
  update(queue, pipeline, {time, seconds, restarted}) {
    const refused = Object.values(queue.rejected).reduce((sum, count) => sum + count, 0);
    const counters = {in: queue.pushed, out: queue.popped, refused, evicted: queue.evicted};
    const reading = {time, depth: queue.size, deadLetters: queue.deadLetters};
    for (const key of Object.keys(counters)) reading[key] = perSecond(counters[key], this.#counters[key], seconds);
    if (seconds == null && this.#queue) this.#readings.add({time: time - 0.001});
    this.#readings.add(reading);
    this.#counters = counters;
    this.#queue = queue;
    this.reading = reading;

    this.#consumer = queue.listener ? {...queue.listener, kind: 'listener'} : pipeline && {...pipeline, kind: 'pipeline'};

    const troubled = queue.troubles.length > 0;
    if (troubled && !this.troubled) this.root.open = true;
    this.troubled = troubled;
    this.root.classList.toggle('troubled', troubled);
    this.marked = troubled || Boolean(queue.backlog) || queue.deadLetters > 0;
    this.root.classList.toggle('marked', this.marked);
    this.#drawBadges();
    // A durable queue's store may hold dead letters that this instance has not counted.
    this.#deadLetters.root.hidden = queue.deadLetters === 0 && !this.#durable && !this.#deadLetters.root.open;
    this.#deadLetters.update(queue.deadLetters, restarted);
    this.#keys.root.hidden = !queue.keyed;

    const {fields} = this;
    const toneFor = kind => (queue.troubles.some(trouble => trouble.kind === kind) ? 'warn' : '');
    setText(fields.size, format.count(queue.size));
    setText(fields.capacity, `of ${format.count(queue.capacity)}`);
    setMeter(fields.fill, queue.slotsUsedPercent, toneFor('full-slots'));
    fields.byteBudget.hidden = !(queue.maxBytes > 0);
    setText(fields.bytes, format.bytes(queue.bytesUsed));
    setText(fields.maxBytes, `of ${format.bytes(queue.maxBytes)}`);
    setMeter(fields.byteFill, queue.bytesUsedPercent, toneFor('full-bytes'));
    setText(fields.in, format.rate(reading.in));
    setText(fields.out, format.rate(reading.out));
    setText(fields.refused, format.rate(reading.refused), badIfAny(reading.refused));
    setText(fields.oldest, format.duration(queue.oldestAgeMillis));
    this.drawDetails();
  }

  #drawBadges() {
    const {troubles, backlog, deadLetters, pushedPerSecond, poppedPerSecond, closed} = this.#queue;
    const kinds = troubles.map(trouble => trouble.kind);
    const {kind, state = 'running'} = this.#consumer ?? {};
    const badges = [
      ...kinds.map(trouble => [QueueView.#BADGES[trouble] ?? trouble, 'bad']),
      state !== 'running' && !kinds.includes(state) && [`${kind} ${state}`, STATE_TONES[state]],
      backlog && [pushedPerSecond > poppedPerSecond ? 'backlog growing' : 'backlog', 'warn'],
      deadLetters > 0 && [format.deadLetters(deadLetters), 'warn'],
      closed && ['closed'],
    ];
    this.#badges.update(badges.filter(Boolean).map(([text, tone]) => [text, text, tone]));
  }

  drawDetails() {
    const shown = this.root.open && !this.root.hidden;
    if (shown && this.#nearScreen) this.#drawCharts();
    else this.#removeCharts();
    if (!shown) return;

    // A queue can have two troubles of one kind, as when two stages fail.
    const {troubles, backlog} = this.#queue;
    const entries = troubles.map((trouble, position) =>
      [`${trouble.kind} ${position - troubles.findIndex(first => first.kind === trouble.kind)}`, trouble, false]);
    this.#troubles.update(backlog ? [...entries, ['backlog', backlog, true]] : entries);
    this.#facts.update([...this.#queueFacts(), ...this.#durableFacts(), ...this.#listenerFacts()]);

    const {kind, state} = this.#consumer ?? {};
    const action = QueueView.#CONTROLS[state];
    this.fields.controls.hidden = !server.writable || !action;
    setText(this.fields.control, action ? `${format.label(action)} the ${kind}` : '');
  }

  #drawCharts() {
    if (this.#charts.length === 0) {
      this.#charts = QueueView.#CHARTS.map(chart => new Chart(this.fields.charts, this.#readings, chart));
    }
    this.#charts.forEach(chart => chart.draw());
  }

  #queueFacts() {
    const queue = this.#queue;
    const refusals = Object.entries(queue.rejected).filter(([, count]) => count > 0);
    return [
      ['Kind', `${queue.implementation}, ${queue.overflow}`],
      queue.rate > 0 && ['Rate limit', `${format.rate(queue.rate)}, burst ${format.count(queue.burst)}`],
      queue.delayed > 0 && ['Delayed', format.count(queue.delayed)],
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
    return this.#queue[this.#queue.implementation];
  }

  #durableFacts() {
    return Object.entries(this.#durable ?? {}).filter(([, value]) => value != null).map(([key, value]) => {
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
      listener.coalesced > 0 && ['Coalesced', format.count(listener.coalesced)],
      ...failureFacts(listener),
      deadLetterFact(listener),
    ].filter(Boolean);
  }

  #removeCharts() {
    this.#charts.splice(0).forEach(chart => chart.remove());
  }

  remove() {
    this.#watcher.disconnect();
    this.#removeCharts();
    super.remove();
  }
}
