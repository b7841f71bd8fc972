// Formats numbers and fills the templates of page.html. Whatever the application sends is set as text, never as markup.
'use strict';

const format = (() => {
  const numbers = options => new Intl.NumberFormat('en', options).format;
  const whole = numbers({maximumFractionDigits: 0});
  const short = numbers({notation: 'compact', maximumSignificantDigits: 3});
  const orDash = show => value => (value == null ? '–' : show(value));
  // Each unit is [name, size], smallest first.
  const inUnits = (...units) => orDash(value => {
    const [name, size] = units.findLast(unit => value >= unit[1]) ?? units[0];
    return `${Number((value / size).toPrecision(3))}\u00a0${name}`;
  });
  const millis = inUnits(['ns', 1e-6], ['µs', 1e-3], ['ms', 1], ['s', 1e3], ['min', 6e4], ['h', 3.6e6]);
  const duration = value => (value === 0 ? '–' : millis(value));
  return {
    count: orDash(whole),
    short: orDash(short),
    rate: orDash(value => `${short(value)}/s`),
    deadLetters: count => `${whole(count)} dead letter${count === 1 ? '' : 's'}`,
    percent: orDash(value => `${whole(value)}%`),
    bytes: inUnits(['B', 1], ['KB', 2 ** 10], ['MB', 2 ** 20], ['GB', 2 ** 30]),
    duration,
    percentiles: orDash(({p50, p90, p99}) => (p99 === 0 ? '–' : [p50, p90, p99].map(millis).join(' · '))),
    label: key => key[0].toUpperCase() + key.slice(1).replace(/[A-Z]/g, letter => ` ${letter.toLowerCase()}`),
    time: date => date.toLocaleTimeString('en-GB'),
    dateTime: orDash(text => new Date(text).toLocaleString('en-GB', {dateStyle: 'medium', timeStyle: 'medium'})),
  };
})();

/** Returns the elements under `root` that have a data-field, by its value. */
function fieldsOf(root) {
  return Object.fromEntries([...root.querySelectorAll('[data-field]')].map(field => [field.dataset.field, field]));
}

/** A copy of a template. */
class View {
  constructor(template) {
    this.root = document.getElementById(template).content.firstElementChild.cloneNode(true);
    this.fields = fieldsOf(this.root);
  }

  remove() {
    this.root.remove();
  }
}

/** Sets an element's text and its tone: 'good', 'warn', 'bad' or none. The text node stays, for keepingPlace. */
function setText(element, text, tone = '') {
  const node = element.firstChild ?? element.appendChild(new Text());
  if (node.data !== text) node.data = text;
  element.dataset.tone = tone;
  return element;
}

/** Runs `redraw`, and puts back the focus and the selection, which are lost when an element moves or its text changes. */
function keepingPlace(redraw) {
  const focused = document.activeElement;
  const selection = getSelection();
  const ends = () => [[selection.anchorNode, selection.anchorOffset], [selection.focusNode, selection.focusOffset]];
  const lengthOf = node => node.length ?? node.childNodes.length;
  const before = selection.isCollapsed ? [] : ends().map(([node, offset]) => ({node, offset, atEnd: offset === lengthOf(node)}));

  redraw();

  if (document.activeElement !== focused) focused.focus({preventScroll: true});
  if (before.length === 0 || !before.every(({node}) => node.isConnected)) return;
  const wanted = before.flatMap(({node, offset, atEnd}) => [node, atEnd ? lengthOf(node) : Math.min(offset, lengthOf(node))]);
  if (ends().flat().some((value, position) => value !== wanted[position])) selection.setBaseAndExtent(...wanted);
}

function setMeter(bar, percent, tone = '') {
  bar.style.width = `${percent}%`;
  bar.dataset.tone = tone;
}

/** Keeps one view in `parent` for each name, made by `create(name, position)`. */
class ViewList {
  #views = new Map();

  constructor(parent, create) {
    this.parent = parent;
    this.create = create;
  }

  get views() {
    return [...this.#views.values()];
  }

  /** Returns entries in the order in which their views stand now, with new ones last, so that an update moves none. */
  inPresentOrder(entries) {
    const places = new Map([...this.#views.keys()].map((name, place) => [name, place]));
    const placeOf = ([name]) => places.get(name) ?? places.size;
    return entries.toSorted((one, other) => placeOf(one) - placeOf(other));
  }

  /** Takes [name, ...values] entries, and passes each view its values. */
  update(entries) {
    const old = this.#views;
    this.#views = new Map(entries.map(([name], position) => [name, old.get(name) ?? this.create(name, position)]));
    old.forEach((view, name) => this.#views.has(name) || view.remove());
    this.views.forEach((view, position) => {
      const there = this.parent.children[position] ?? null;
      if (there !== view.root) this.parent.insertBefore(view.root, there);
      view.update(...entries[position].slice(1));
    });
  }
}

/** A template that holds nothing but text. */
class TextView extends View {
  update(text, tone) {
    setText(this.root, text, tone);
  }
}

class Fact extends View {
  constructor(label) {
    super('fact');
    setText(this.fields.label, label);
  }

  update(text, tone) {
    setText(this.fields.value, text, tone);
  }
}

/** Returns a list that shows [label, text, tone] entries. */
function factList(parent) {
  return new ViewList(parent, label => new Fact(label));
}

function badIfAny(amount) {
  return amount > 0 ? 'bad' : '';
}

/** Returns the facts about failures, retries and long calls, of those that there were. */
function failureFacts({failed, retried, longestCallMillis}) {
  return [
    failed > 0 && ['Failed', format.count(failed), 'bad'],
    retried > 0 && ['Retried', format.count(retried), 'warn'],
    longestCallMillis >= 1000 && ['Longest call now', format.duration(longestCallMillis), 'warn'],
  ].filter(Boolean);
}

function deadLetterFact({deadLetters, deadLettersLost}) {
  const lost = deadLettersLost > 0 ? ` kept, ${format.count(deadLettersLost)} lost` : '';
  return ['Dead letters', format.count(deadLetters) + lost, badIfAny(deadLetters + deadLettersLost)];
}

const STATE_TONES = {running: 'good', paused: 'warn', stopped: 'warn', blocked: 'bad', dead: 'bad'};

/** Returns a counter's growth per second, or null if there is no earlier reading or the counter started anew. */
function perSecond(now, before, seconds) {
  return seconds == null || before == null || now < before ? null : (now - before) / seconds;
}
