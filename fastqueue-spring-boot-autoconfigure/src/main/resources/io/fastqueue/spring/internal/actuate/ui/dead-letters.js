// A queue's dead letters, by error and in pages. They are read only while the list is open, since that may take a disk or a broker.
'use strict';

class ErrorGroupView extends View {
  #count;

  constructor(error, owner) {
    super('errorGroup');
    setText(this.fields.error, error);
    owner.offerWrites(this.fields, () => ({error, count: this.#count}));
  }

  update(count) {
    this.#count = count;
    setText(this.fields.count, format.count(count));
    this.fields.writes.hidden = !server.writable;
  }
}

class LetterView extends View {
  #facts = factList(this.fields.facts);

  constructor(id, owner) {
    super('letter');
    owner.offerWrites(this.fields, () => ({id}));
  }

  update({id, time, stage, attempts, error, traceId, message, cause, causeMessage}) {
    const facts = {
      Id: id, Time: format.dateTime(time), Stage: stage, Attempts: attempts, Error: error, Trace: traceId, Message: message,
      'Root cause': causeMessage == null ? cause : `${cause}: ${causeMessage}`,
    };
    this.#facts.update(Object.entries(facts).filter(([, value]) => value != null).map(([label, value]) => [label, String(value)]));
    this.fields.writes.hidden = !server.writable;
  }
}

class DeadLettersView extends View {
  static #PAGE_SIZE = 10;

  #groups = new ViewList(this.fields.groups, error => new ErrorGroupView(error, this));
  #letters = new ViewList(this.fields.letters, id => new LetterView(id, this));
  /** The `after` of each page from the second to the one shown. */
  #trail = [];
  #next = null;
  #latestRequest = 0;
  #total = 0;
  /** False while a reading is under way and after one has failed, so that the polls pile up no requests. */
  #isRead = false;

  constructor(queue) {
    super('deadLetters');
    this.queue = queue;
    const {fields} = this;
    fields.writes.hidden = fields.pager.hidden = true;
    this.offerWrites(fields, () => ({count: this.#total}));
    this.root.addEventListener('toggle', () => this.root.open && this.#load([]));
    fields.refresh.addEventListener('click', () => this.#load(this.#trail));
    fields.previous.addEventListener('click', () => this.#trail.length > 0 && this.#load(this.#trail.slice(0, -1)));
    fields.next.addEventListener('click', () => this.#next != null && this.#load([...this.#trail, this.#next]));
  }

  /** An open list is read again when it no longer agrees with `count`, or when the application has `restarted`. */
  update(count, restarted) {
    setText(this.fields.title, `Dead letters: ${format.count(count)}`, count > 0 ? 'warn' : '');
    if (!this.root.open) return;
    if (restarted) this.#load([]);
    else if (this.#isRead && this.#total !== count) this.#load(this.#trail, {quietly: true});
  }

  /** Makes a pair of buttons act on the dead letters that `selection()` describes at the click. */
  offerWrites(buttons, selection) {
    for (const action of ['replay', 'discard']) {
      buttons[action].addEventListener('click', async () => {
        await actions.settle(this.queue, action, selection());
        await this.#load(this.#trail);
      });
    }
  }

  async #load(trail, {quietly = false} = {}) {
    const {note} = this.fields;
    if (!server.listsDeadLetters) {
      setText(note, 'To list them, expose the fastqueue endpoint.');
      return;
    }
    const request = ++this.#latestRequest;
    const query = {limit: DeadLettersView.#PAGE_SIZE, ...(trail.length > 0 && {after: trail.at(-1)})};
    this.#isRead = false;
    if (!quietly) setText(note, 'Reading…');
    const listing = await server.deadLetters(this.queue, query).catch(failure => failure);
    if (request !== this.#latestRequest) return;
    if (listing instanceof Error) {
      setText(note, `Could not list the dead letters. ${listing.message}`, 'bad');
    } else if (listing.letters.length === 0 && trail.length > 0) {
      await this.#load(trail.slice(0, -1));
    } else {
      this.#show(listing, trail);
    }
  }

  #show({total, next, errors, letters}, trail) {
    const {fields} = this;
    const focused = this.root.contains(document.activeElement) ? document.activeElement : null;
    this.#trail = trail;
    this.#next = next;
    this.#total = total;
    this.#isRead = true;
    keepingPlace(() => {
      this.#groups.update(this.#groups.inPresentOrder(errors.map(({error, count}) => [error, count])));
      this.#letters.update(letters.map(letter => [String(letter.id), letter]));
    });
    setText(fields.note, `${format.count(total)} listed at ${format.time(new Date())}`);
    setText(fields.pageNumber, `Page ${trail.length + 1}`);
    fields.writes.hidden = !server.writable || letters.length === 0;
    fields.pager.hidden = trail.length === 0 && next == null;
    fields.previous.ariaDisabled = trail.length === 0;
    fields.next.ariaDisabled = next == null;
    // The button that was pressed may have gone with its letters.
    if (focused && !focused.checkVisibility()) fields.title.focus({preventScroll: true});
  }
}
