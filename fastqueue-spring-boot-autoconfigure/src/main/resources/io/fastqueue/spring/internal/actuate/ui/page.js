// Asks the application for its counters once a second and shows them, or says that it does not answer.
'use strict';

const POLL_MILLIS = 1000;
const TIMEOUT_MILLIS = 5000;

const page = fieldsOf(document);
const queues = new ViewList(page.queues, (name, position) => new QueueView(name, position));
const pipelines = new ViewList(page.pipelines, name => new PipelineView(name));

/** When the last answer came, on the steady clock, or null if the last request got none. */
let answeredAt = null;
let answeredDate = null;

async function read() {
  // Absolute, because fetch refuses an address that inherits a user name and password from the page's.
  const response = await fetch(`${location.origin}${location.pathname}?file=data.json`, {
    cache: 'no-store',
    redirect: 'manual',
    headers: {Accept: 'application/json'},
    signal: AbortSignal.timeout(TIMEOUT_MILLIS),
  });
  if (response.ok) return {data: await response.json()};
  const signedOut = response.type === 'opaqueredirect' || response.status === 401;
  return {problem: signedOut ? 'The application wants you to sign in again: reload the page.'
    : `The application answers with status ${response.status}.`};
}

function show(data) {
  const now = performance.now();
  answeredDate = new Date();
  const tick = {time: answeredDate / 1000, seconds: answeredAt == null ? null : (now - answeredAt) / 1000};
  answeredAt = now;

  page.main.hidden = false;
  page.pipelineSection.hidden = Object.keys(data.pipelines).length === 0;
  pipelines.update(Object.entries(data.pipelines).map(([name, pipeline]) => [name, pipeline, tick]));
  const pipelinesOf = name => Object.values(data.pipelines)
    .filter(pipeline => pipeline.queue === name)
    .map(pipeline => ['pipeline', pipeline.state]);
  queues.update(Object.entries(data.queues).map(([name, queue]) => [name, queue, pipelinesOf(name), tick]));
  showTotals(tick);
  filterQueues();
  showProblem('');
}

function showTotals({seconds}) {
  const {views} = queues;
  const total = key => views.reduce((sum, view) => sum + view.reading[key], 0);
  const rate = value => format.rate(seconds == null ? null : value);
  const lost = total('refused') + total('evicted');
  const troubled = views.filter(view => view.troubled).length;
  setText(page.queued, format.count(total('depth')));
  setText(page.in, rate(total('in')));
  setText(page.out, rate(total('out')));
  setText(page.lost, rate(lost), badIfAny(lost));
  setText(page.troubled, `${troubled} of ${views.length}`, troubled > 0 ? 'warn' : '');
}

function filterQueues() {
  const {views} = queues;
  const wanted = page.filter.value.trim().toLowerCase();
  for (const view of views) {
    const hidden = !view.name.toLowerCase().includes(wanted) || (page.onlyTroubled.checked && !view.troubled);
    if (view.root.hidden !== hidden) {
      view.root.hidden = hidden;
      view.drawDetails();
    }
  }
  page.empty.hidden = views.some(view => !view.root.hidden);
  setText(page.empty, views.length > 0 ? 'No queue matches.'
    : 'This application has no queues. Declare one under fastqueue.queues in application.yml.');
}

function showProblem(problem) {
  const age = answeredDate ? ` These figures are from ${format.time(answeredDate)}.` : '';
  document.body.classList.toggle('stale', problem !== '');
  page.outage.hidden = !problem;
  setText(page.outage, problem && `${problem}${age} Trying again.`);
  setText(page.status, problem ? 'Offline' : 'Live', problem ? 'bad' : 'good');
}

async function poll() {
  const {data, problem} = await read().catch(() => ({problem: 'The application is not answering.'}));
  setTimeout(poll, POLL_MILLIS);
  if (data) {
    show(data);
  } else {
    answeredAt = null;
    showProblem(problem);
  }
}

page.filter.addEventListener('input', filterQueues);
page.onlyTroubled.addEventListener('change', filterQueues);
poll();
