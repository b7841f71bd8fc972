// Starts a benchmark and follows it, also after a reload.
import {Bars} from './bars.js';
import {AWAY, byId, count, isBusy, request, say, sleep, whileBusy} from './page.js';

const form = byId('plan');
const button = byId('run');
const status = byId('runStatus');
const charts = new Map();

function draw({scenario, queue, producers, consumers, elementsPerSecond, memory}) {
  const name = [...form.elements.scenario].find(option => option.value === scenario).text;
  const figures = memory ? [
    ['Allocation', 'Bytes per element, beyond its own; lower is better', memory.allocatedBytesPerElement],
    ['Peak in flight', 'Elements between producer and consumer', memory.peakInFlight],
    ['Empty queue', 'Bytes; lower is better', memory.emptyQueueBytes],
  ] : [
    [name, scenario === 'rate-limited' ? 'Elements per second, under a limit of 100K'
      : `Elements per second, threads ${producers} → ${scenario === 'pipeline' ? '3 stages' : consumers}`, elementsPerSecond],
  ];
  for (const [title, unit, value] of figures) {
    if (!charts.has(title)) {
      charts.set(title, new Bars(byId('charts'), title, unit));
    }
    charts.get(title).set(queue, value);
  }
}

function showPlan({scenarios, threads, millis}) {
  form.elements.scenario.value = scenarios.length === 1 ? scenarios[0] : '';
  form.elements.threads.value = threads;
  form.elements.millis.value = millis;
}

/** The form can be changed after a run, so its result says what was measured. */
function describePlan({threads, millis}) {
  return `It ran with N = ${threads}, for ${count(millis)} ms a trial.`;
}

async function follow(location, label) {
  charts.forEach(chart => chart.remove());
  charts.clear();
  for (let drawn = 0, shown = false; ; await sleep(250)) {
    const answer = await request(location);
    if (!answer) {
      say(status, AWAY, 'warn');
      continue;
    }
    if (!answer.response.ok) {
      byId('completed').hidden = true;
      return say(status, 'The application no longer has this run.', 'bad');
    }
    const run = answer.body;
    if (!shown) {
      showPlan(run.plan); // it may be another tab's
      shown = true;
    }
    Object.assign(byId('completed'), {max: run.total, value: run.completed, hidden: false});
    run.results.slice(drawn).forEach(draw);
    drawn = run.completed;
    if (run.state === 'failed') {
      return say(status, run.error, 'bad');
    } else if (run.state === 'done') {
      const elements = run.results.reduce((sum, result) => sum + result.elements, 0);
      return say(status, `Done. All ${count(elements)} elements came out. ${describePlan(run.plan)}`, 'good');
    }
    say(status, `${label}: trial ${run.completed + 1} of ${run.total}`);
  }
}

async function start() {
  const {scenario, threads, millis} = Object.fromEntries(new FormData(form));
  const body = JSON.stringify({scenarios: scenario ? [scenario] : null, threads: +threads, millis: +millis});
  say(status, 'Starting');
  const answer = await request('benchmarks', {method: 'POST', headers: {'Content-Type': 'application/json'}, body});
  const location = answer?.response.headers.get('Location');
  if (location) {
    await follow(location, answer.response.ok ? 'Running' : 'Following a run that was under way');
  } else {
    say(status, answer?.body.error ?? AWAY, 'bad');
  }
}

form.addEventListener('submit', event => {
  event.preventDefault();
  if (!isBusy(button)) {
    whileBusy(button, start);
  }
});

const latest = (await request('benchmarks'))?.body[0];
if (latest && !isBusy(button)) {
  whileBusy(button, () => follow(`benchmarks/${latest.id}`, 'Running'));
}
