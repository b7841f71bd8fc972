// Sends log files, and shows the figures of one: the last that this page sent, or else the latest of all.
import {byId, count, element, isBusy, request, say, sleep, whileBusy, write} from './page.js';

/** A real log has a few lines without a header, such as those of a stack trace. More than this share gets a warning. */
const UNPARSED_SHARE = 0.2;

const input = byId('file');
const status = byId('uploadStatus');
let own = null; // the report on this page's last upload

const nameOf = upload => upload.name ?? 'Unnamed file';
const figure = value => (value === undefined ? '–' : count(value));
const lines = number => `${count(number)} ${number === 1 ? 'line' : 'lines'}`;

function fill(id, rows) {
  const created = rows.map(cells => element('tr', {}, ...cells.map(textContent => element('td', {textContent}))));
  if (created.length !== byId(id).rows.length || created.some((row, i) => !row.isEqualNode(byId(id).rows[i]))) {
    byId(id).replaceChildren(...created);
  }
}

function describe(upload) {
  const more = upload.skipped > upload.skippedLines?.length ? ' and more' : '';
  const skipped = upload.skipped ? ` Skipped ${lines(upload.skipped)} as too long: line ${upload.skippedLines.join(', ')}${more}.` : '';
  const unparsed = upload.unparsed > upload.lines * UNPARSED_SHARE
    ? ` Could not parse ${count(upload.unparsed)} of them, so failed logins may be missing.` : '';
  switch (upload.state) {
    case 'sending':
      return ['sending. Stay on this page until it is counted.'];
    case 'waiting':
      return [`the pipeline is full. Waiting to resume at line ${count(upload.accepted + 1)}.`, 'warn'];
    case 'receiving':
    case 'counting':
      return [`still counting, ${lines(upload.lines)} so far.`, 'warn'];
    case 'done':
      return [`counted ${lines(upload.lines)}.${unparsed}${skipped}`, unparsed || skipped ? 'warn' : 'good'];
    case 'partial':
      return [`only part of it is counted. ${upload.error}${skipped}`, 'bad'];
    default:
      return [`no result. ${upload.error}`, 'bad'];
  }
}

function show(upload) {
  for (const key of ['lines', 'failedLogins', 'unparsed']) {
    write(byId(key), figure(upload?.[key]));
  }
  fill('sources', (upload?.topSources ?? []).map(source => [source.address, count(source.count)]));
  const [text, tone] = upload ? describe(upload) : [];
  say(status, upload ? `${nameOf(upload)}: ${text}` : '', tone);
}

function showOwn(upload) {
  own = upload;
  show(own);
}

async function refresh() {
  const [uploads, alerts] = await Promise.all([request('uploads'), request('alerts')]);
  byId('outage').hidden = Boolean(uploads?.response.ok && alerts?.response.ok);
  if (!byId('outage').hidden) {
    return;
  }
  if (own?.state === 'counting') {
    own = uploads.body.find(upload => upload.id === own.id && upload.state !== 'receiving') ?? own;
  }
  show(own ?? uploads.body[0]);
  fill('files', uploads.body.map(upload => [nameOf(upload), upload.state, figure(upload.failedLogins)]));
  fill('alerts', alerts.body.slice(0, 10).map(
    alert => [alert.address, count(alert.count), new Date(alert.time).toLocaleTimeString()]));
}

/** Unlike `fetch`, an XMLHttpRequest tells how much it has sent. */
function post(url, file) {
  return new Promise(resolve => {
    const xhr = Object.assign(new XMLHttpRequest(), {responseType: 'json', onloadend: () => resolve(xhr)});
    xhr.upload.onprogress = ({loaded, total}) => Object.assign(byId('sent'), {max: total, value: loaded, hidden: false});
    xhr.open('POST', url);
    xhr.send(file);
  });
}

async function send(file) {
  const {name} = file;
  showOwn({name, state: 'sending'});
  let answer = await post(`events/${encodeURIComponent(name.replaceAll('\\', '_'))}`, file);
  while (answer.status === 429) {
    showOwn({name, state: 'waiting', accepted: answer.response.accepted});
    await sleep(1000 * answer.getResponseHeader('Retry-After'));
    answer = await post(`uploads/${answer.response.id}`, file);
  }
  byId('sent').hidden = true;
  showOwn({name, error: 'The application did not answer, or the browser could not read the file.', ...answer.response});
}

input.addEventListener('change', async () => {
  if (input.files.length > 0 && !isBusy(input)) {
    await whileBusy(input, () => send(input.files[0]));
    input.value = '';
  }
});

// During an upload: take no other file, and have the browser ask before it leaves.
for (const [target, type] of [[input, 'click'], [input, 'drop'], [window, 'beforeunload']]) {
  target.addEventListener(type, event => isBusy(input) && event.preventDefault());
}

for (; ; await sleep(1000)) {
  await refresh();
}
