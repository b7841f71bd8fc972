// Draws a pipeline as its stages, each behind the link that feeds it. Side lines hang below the line that they leave.
'use strict';

class StageView extends View {
  /** The percentage from which a link's meter changes colour. */
  static #NEARLY_FULL = 80;

  #facts = factList(this.fields.facts);
  #finished;

  constructor(name) {
    super('stage');
    setText(this.fields.name, name);
  }

  update(stage, isBottleneck, seconds) {
    const {fields} = this;
    const linkUsed = 100 * stage.linkDepth / stage.linkCapacity;
    this.root.classList.toggle('bottleneck', isBottleneck);
    fields.mark.hidden = !isBottleneck;
    setText(fields.linkDepth, format.short(stage.linkDepth));
    setMeter(fields.linkFill, linkUsed, linkUsed >= StageView.#NEARLY_FULL ? 'warn' : '');
    setText(fields.rate, format.rate(perSecond(stage.in, this.#finished, seconds)));
    setText(fields.workers, stage.workers === 1 ? '1 worker' : `${stage.workers} workers`);
    setMeter(fields.busy, 100 * stage.busy);
    setMeter(fields.blocked, 100 * stage.blocked);
    this.#facts.update([
      ['Busy', format.percent(100 * stage.busy)],
      ['Call p50', format.duration(stage.processingMillis.p50)],
      ['Call p99', format.duration(stage.processingMillis.p99)],
      stage.rate > 0 && ['Rate limit', format.rate(stage.rate) + (stage.throttled ? ', reached' : ''), stage.throttled ? 'warn' : ''],
      stage.filtered > 0 && ['Filtered', format.count(stage.filtered)],
      ...failureFacts(stage),
    ].filter(Boolean));
    this.#finished = stage.in;
  }
}

/** Returns the line that begins at `first`: its stages, and the side lines that leave them. A stage's last successor carries its line on. */
function lineFrom(first, stages) {
  const successors = stages.filter(stage => stage.after === first.name).map(stage => lineFrom(stage, stages));
  const rest = successors.pop() ?? {stages: [], sides: []};
  return {stages: [first, ...rest.stages], sides: [...successors, ...rest.sides]};
}

/** Returns a ViewList entry for each line. */
function lineEntries(lines, bottleneck, seconds) {
  return lines.map(line => [line.stages[0].name, line, bottleneck, seconds]);
}

class LineView extends View {
  #stages = new ViewList(this.fields.stages, name => new StageView(name));
  #sides = new ViewList(this.fields.sides, () => new LineView());

  constructor() {
    super('line');
  }

  update({stages, sides}, bottleneck, seconds) {
    const {after} = stages[0];
    this.fields.origin.hidden = after == null;
    setText(this.fields.origin, after == null ? '' : `Branch after ${after}`);
    this.#stages.update(stages.map(stage => [stage.name, stage, stage.name === bottleneck, seconds]));
    this.#sides.update(lineEntries(sides, bottleneck, seconds));
  }
}

class TraceView extends View {
  #cells = new ViewList(this.root, () => new TextView('cell'));

  constructor() {
    super('trace');
  }

  update(texts) {
    this.#cells.update([...texts.entries()]);
  }
}

class PipelineView extends View {
  static #TRACES = 5;

  #tree = new ViewList(this.fields.tree, () => new LineView());
  #facts = factList(this.fields.facts);
  #traceHead = new ViewList(this.fields.traceHead, () => new TextView('headCell'));
  #traces = new ViewList(this.fields.traces, () => new TraceView());

  constructor(name) {
    super('pipeline');
    setText(this.fields.name, name);
  }

  update(pipeline, {seconds}) {
    setText(this.fields.state, pipeline.state, STATE_TONES[pipeline.state]);
    this.fields.throttled.hidden = !pipeline.throttled;
    setText(this.fields.throttled, pipeline.throttled ? `The bottleneck is the rate limit of its queue, ${pipeline.queue}.` : '');
    const main = lineFrom(pipeline.stages[0], pipeline.stages);
    this.#tree.update(lineEntries([main], pipeline.bottleneck, seconds));
    this.#facts.update([
      ['Reads queue', pipeline.queue],
      ['End to end p50 · p90 · p99', format.percentiles(pipeline.latencyMillis)],
      [main.sides.length === 0 ? 'Completed' : 'Completed by the main line', format.count(main.stages.at(-1).out)],
      deadLetterFact(pipeline),
    ]);
    this.#drawTraces(pipeline, main);
  }

  #drawTraces({stages, traces}, main) {
    const names = stages.map(stage => stage.name);
    const titles = stages.map(stage => (main.stages.includes(stage) ? stage.name : `↳ ${stage.name}`));
    this.fields.traceSection.hidden = traces.length === 0;
    this.#traceHead.update([...['Element', ...titles, 'With waits'].entries()]);
    this.#traces.update(traces.slice(-PipelineView.#TRACES).reverse().map(trace => {
      const millis = new Map(Object.entries(trace.stageMillis));
      const times = [...names.map(name => millis.get(name)), trace.totalMillis];
      return [trace.sequence, [`#${format.count(trace.sequence)}`, ...times.map(format.duration)]];
    }));
  }
}
