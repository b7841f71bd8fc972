// The keys with the most waiting. They are read only on request, since that may go through the whole backlog.
'use strict';

class KeyView extends View {
  #facts = factList(this.fields.facts);
  #figures;

  constructor(owner) {
    super('key');
    this.fields.discard.addEventListener('click', async () => {
      await actions.discardKey(owner.queue, this.#figures);
      await owner.load();
    });
  }

  update(figures) {
    this.#figures = figures;
    const {id, key, count, oldestAgeMillis, attempts, nextDueAt, lastError} = figures;
    this.#facts.update([
      key != null && ['Key', key],
      ['Id', id],
      ['Waiting', format.count(count)],
      oldestAgeMillis > 0 && ['Oldest', format.duration(oldestAgeMillis)],
      attempts > 0 && ['Attempts', format.count(attempts)],
      nextDueAt && ['Next due', format.dateTime(nextDueAt)],
      lastError && ['Last error', lastError],
    ].filter(Boolean));
    this.fields.writes.hidden = !server.writable;
  }
}

class KeysView extends View {
  static #LIMIT = 10;

  #keys = new ViewList(this.fields.keys, () => new KeyView(this));
  #latestRequest = 0;

  constructor(queue) {
    super('keys');
    this.queue = queue;
    this.root.addEventListener('toggle', () => this.root.open && this.load());
    this.fields.refresh.addEventListener('click', () => this.load());
  }

  async load() {
    const {note, title} = this.fields;
    if (!server.listsDeadLetters) {
      setText(note, 'To list them, expose the fastqueue endpoint.');
      return;
    }
    const request = ++this.#latestRequest;
    setText(note, 'Reading…');
    const listing = await server.keys(this.queue, KeysView.#LIMIT).catch(failure => failure);
    if (request !== this.#latestRequest) return;
    if (listing instanceof Error) {
      setText(note, `Could not list the keys. ${listing.message}`, 'bad');
      return;
    }
    const focused = this.root.contains(document.activeElement) ? document.activeElement : null;
    keepingPlace(() => this.#keys.update(listing.keys.map(figures => [figures.id, figures])));
    setText(note, `${listing.keys.length === 0 ? 'No key had anything waiting' : 'Listed'} at ${format.time(new Date())}`);
    if (focused && !focused.checkVisibility()) title.focus({preventScroll: true});
  }
}
