// Draws a pipeline as its stages, each behind the link that feeds it.
'use strict';

class StageView extends View {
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
    setMeter(fields.linkFill, linkUsed, linkUsed >= NEARLY_FULL ? 'warn' : '');
    setText(fields.rate, format.rate(perSecond(stage.in, this.#finished, seconds)));
    setText(fields.workers, stage.workers === 1 ? '1 worker' : `${stage.workers} workers`);
    setMeter(fields.busy, 100 * stage.busy);
    setMeter(fields.blocked, 100 * stage.blocked);
    this.#facts.update([
      ['Busy', format.percent(100 * stage.busy)],
      ['Call p50', format.duration(stage.processingMillis.p50)],
      ['Call p99', format.duration(stage.processingMillis.p99)],
      stage.filtered > 0 && ['Filtered', format.count(stage.filtered)],
      ...failureFacts(stage),
    ].filter(Boolean));
    this.#finished = stage.in;
  }
}

class PipelineView extends View {
  static #TRACES = 5;

  #stages = new ViewList(this.fields.stages, name => new StageView(name));
  #facts = factList(this.fields.facts);

  constructor(name) {
    super('pipeline');
    setText(this.fields.name, name);
  }

  update(pipeline, {seconds}) {
    setText(this.fields.state, pipeline.state, STATE_TONES[pipeline.state]);
    this.#stages.update(pipeline.stages.map(stage => [stage.name, stage, stage.name === pipeline.bottleneck, seconds]));
    this.#facts.update([
      ['Reads queue', pipeline.queue],
      ['End to end p50 · p90 · p99', format.percentiles(pipeline.latencyMillis)],
      ['Completed', format.count(pipeline.stages.at(-1).out)],
      deadLetterFact(pipeline),
    ]);
    this.#drawTraces(pipeline);
  }

  #drawTraces({stages, traces}) {
    const cells = (tag, texts) => texts.map(text => setText(document.createElement(tag), text));
    const names = stages.map(stage => stage.name);
    this.fields.traceSection.hidden = traces.length === 0;
    this.fields.traceHead.replaceChildren(...cells('th', ['Element', ...names, 'With waits']));
    this.fields.traces.replaceChildren(...traces.slice(-PipelineView.#TRACES).reverse().map(trace => {
      const millis = new Map(Object.entries(trace.stageMillis));
      const times = [...names.map(name => millis.get(name)), trace.totalMillis];
      const row = document.createElement('tr');
      row.append(...cells('td', [`#${format.count(trace.sequence)}`, ...times.map(format.duration)]));
      return row;
    }));
  }
}
