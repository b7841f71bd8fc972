// A queue's dead letters, by error and in pages. They are read only on request, since that may take a disk or a broker.
'use strict';

class ErrorGroupView extends View {
  constructor(error, owner) {
    super('errorGroup');
    setText(this.fields.error, error);
    owner.offerWrites(this.fields, {error}, `every dead letter of ${owner.queue} that failed with ${error}`);
  }

  update(count) {
    setText(this.fields.count, format.count(count));
    this.fields.writes.hidden = !server.writable;
  }
}

class LetterView extends View {
  #facts = factList(this.fields.facts);

  constructor(id, owner) {
    super('letter');
    owner.offerWrites(this.fields, {ids: id}, `dead letter ${id} of ${owner.queue}`);
  }

  update({id, time, stage, attempts, error, traceId, message}) {
    const facts = {Id: id, Time: format.dateTime(time), Stage: stage, Attempts: attempts, Error: error, Trace: traceId, Message: message};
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

  constructor(queue) {
    super('deadLetters');
    this.queue = queue;
    const {fields} = this;
    fields.writes.hidden = fields.pager.hidden = true;
    this.offerWrites(fields, {all: true}, `every dead letter of ${queue}`);
    this.root.addEventListener('toggle', () => this.root.open && this.#load([]));
    fields.refresh.addEventListener('click', () => this.#load(this.#trail));
    fields.previous.addEventListener('click', () => this.#trail.length > 0 && this.#load(this.#trail.slice(0, -1)));
    fields.next.addEventListener('click', () => this.#next != null && this.#load([...this.#trail, this.#next]));
  }

  /** `count` is null for a durable queue, whose store may hold letters that this instance has not counted. */
  update(count) {
    this.root.hidden = count === 0 && !this.root.open;
    setText(this.fields.title, count == null ? 'Dead letters' : `Dead letters: ${format.count(count)}`, badIfAny(count));
  }

  /** Makes a pair of buttons act on the letters that `selection` names to the endpoint, and `description` to the user. */
  offerWrites({replay, discard}, selection, description) {
    const send = async action => {
      await actions.send(this.queue, {action, ...selection});
      await this.#load(this.#trail);
    };
    replay.addEventListener('click', () => send('replay'));
    discard.addEventListener('click', async () => await actions.confirmDiscard(description) && send('discard'));
  }

  async #load(trail) {
    const {note} = this.fields;
    if (!server.listsDeadLetters) {
      setText(note, 'To list them, expose the fastqueue endpoint.');
      return;
    }
    const request = ++this.#latestRequest;
    const query = {limit: DeadLettersView.#PAGE_SIZE, ...(trail.length > 0 && {after: trail.at(-1)})};
    setText(note, 'Reading…');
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
    keepingPlace(() => {
      this.#groups.update(errors.map(({error, count}) => [error, count]));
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
