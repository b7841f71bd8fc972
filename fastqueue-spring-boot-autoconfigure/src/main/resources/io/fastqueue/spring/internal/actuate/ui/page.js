// Asks the application for its counters once a second and shows them, or says that it does not answer.
'use strict';

const POLL_MILLIS = 1000;

const page = fieldsOf(document);
const queues = new ViewList(page.queues, (name, position) => new QueueView(name, position));
const pipelines = new ViewList(page.pipelines, name => new PipelineView(name));

/** The last answer, and when it came. */
let last = null;
let answeredDate = null;
let missedAnswer = false;

/** Returns what has passed since the last answer. That goes by the application's clock, since an answer may come late. */
function tickOf({run, clockMillis}) {
  const restarted = last != null && run !== last.run;
  const comparable = last != null && !restarted && !missedAnswer;
  return {time: answeredDate / 1000, seconds: comparable ? (clockMillis - last.clockMillis) / 1000 : null, restarted};
}

function show(data) {
  answeredDate = new Date();
  const tick = tickOf(data);
  last = data;
  missedAnswer = false;

  page.main.hidden = false;
  page.pipelineSection.hidden = Object.keys(data.pipelines).length === 0;
  pipelines.update(Object.entries(data.pipelines).map(([name, pipeline]) => [name, pipeline, tick]));
  const pipelineOf = name => Object.values(data.pipelines).find(pipeline => pipeline.queue === name);
  const rows = Object.entries(data.queues).map(([name, queue]) => [name, queue, pipelineOf(name), tick]);
  // No row moves away from somebody who works on a list of keys or dead letters.
  queues.update(queues.views.some(view => view.showsAList) ? queues.inPresentOrder(rows)
    : rows.sort(([, one], [, other]) => QueueView.rankOf(one) - QueueView.rankOf(other)));
  showTotals(tick);
  filterQueues();
  showFailure(null);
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
  setText(page.deadLetters, format.count(total('deadLetters')), total('deadLetters') > 0 ? 'warn' : '');
  setText(page.troubled, `${troubled} of ${views.length}`, badIfAny(troubled));
}

function filterQueues() {
  const {views} = queues;
  const wanted = page.filter.value.trim().toLowerCase();
  for (const view of views) {
    const hidden = !view.name.toLowerCase().includes(wanted) || (page.hideHealthy.checked && !view.marked);
    if (view.root.hidden !== hidden) {
      view.root.hidden = hidden;
      view.drawDetails();
    }
  }
  page.empty.hidden = views.some(view => !view.root.hidden);
  setText(page.empty, views.length > 0 ? 'No queue matches.'
    : 'This application has no queues. Declare one under fastqueue.queues in application.yml.');
}

/** Shows why the last request failed, or with null that it did not. */
function showFailure(failure) {
  const age = answeredDate ? ` These figures are from ${format.time(answeredDate)}.` : '';
  document.body.classList.toggle('stale', failure != null);
  page.outage.hidden = !failure;
  setText(page.outage, failure ? `${failure.message}${age}${failure.signedOut ? '' : ' Trying again.'}` : '');
  setText(page.status, !failure ? 'Live' : failure.signedOut ? 'Signed out' : 'Offline', failure ? 'bad' : 'good');
}

async function poll() {
  const answer = await server.data().catch(failure => failure);
  setTimeout(poll, POLL_MILLIS);
  if (answer instanceof Error) {
    missedAnswer = true;
    showFailure(answer);
  } else {
    keepingPlace(() => show(answer));
  }
}

page.filter.addEventListener('input', filterQueues);
page.hideHealthy.addEventListener('change', filterQueues);
poll();
