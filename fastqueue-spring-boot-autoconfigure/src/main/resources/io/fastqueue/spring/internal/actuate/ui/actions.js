// Sends what the user asks for, and says how it went.
'use strict';

const actions = (() => {
  const {notice, noticeText, dismiss, confirmation, question} = fieldsOf(document);
  const DONE = {start: 'Started', pause: 'Paused', resume: 'Resumed', replay: 'Replayed', discard: 'Discarded'};

  /** The queues with a request under way, which take no second one. A disabled button would lose the focus. */
  const busy = new Set();

  function say(text, tone) {
    notice.classList.toggle('shown', text !== '');
    setText(noticeText, text, tone);
  }

  /** Runs `work`, which resolves to the [text, tone] of its outcome. A failure is shown, not thrown. */
  async function attempt(queue, action, work) {
    if (busy.has(queue)) return;
    busy.add(queue);
    say(`Waiting for ${queue}…`);
    say(...await work().catch(failure => describeFailure(queue, action, failure)));
    busy.delete(queue);
  }

  function describeFailure(queue, action, {refused, message}) {
    return refused ? [`Could not ${action} ${queue}. ${message}`, 'bad']
      : [`The request to ${action} ${queue} may or may not have been carried out. ${message}`, 'warn'];
  }

  function confirmDiscard(description) {
    say('');
    setText(question, `Discard ${description}? This cannot be undone.`);
    confirmation.returnValue = '';
    confirmation.showModal();
    return new Promise(resolve =>
      confirmation.addEventListener('close', () => resolve(confirmation.returnValue === 'discard'), {once: true}));
  }

  /** Replays or discards dead letters in as many requests as their ids need, and resolves to the outcome. */
  async function sendIds(queue, action, ids) {
    let count = 0;
    const done = () => `${DONE[action]} ${format.deadLetters(count)} of ${queue}.`;
    try {
      for (let from = 0; from < ids.length; from += server.MAX_IDS) {
        const answer = await server.write(queue, {action, ids: ids.slice(from, from + server.MAX_IDS).join()});
        count += answer.replayed ?? answer.discarded;
      }
    } catch (failure) {
      const [text, tone] = describeFailure(queue, action, failure);
      return [count > 0 ? `${done()} As for the rest: ${text}` : text, tone];
    }
    if (count === 0) return [`Nothing to ${action}: ${queue} no longer has those dead letters.`, 'warn'];
    return count < ids.length ? [`${done()} It no longer had the rest.`, 'warn'] : [done(), 'good'];
  }

  dismiss.addEventListener('click', () => say(''));

  // By the second click of a double click, another row or the dialog may have come under the pointer.
  document.addEventListener('click', event => {
    if (event.detail > 1 && event.target.closest('button:not(nav button)')) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, {capture: true});

  return {
    /** Starts, pauses or resumes the consumer of a queue. */
    control(queue, action) {
      return attempt(queue, action, async () => {
        await server.write(queue, {action});
        return [`${DONE[action]} ${queue}.`, 'good'];
      });
    },

    /** Discards all that waits under a key of the list, also what has come since. */
    discardKey(queue, {id, key, count}) {
      return attempt(queue, 'discard a key of', async () => {
        const which = `the key ${key ?? id} of ${queue}`;
        if (!await confirmDiscard(`all that waits under ${which} (${format.count(count)} when listed)`)) return [''];
        const {discarded} = await server.write(queue, {action: 'discard-key', key: id});
        return discarded > 0 ? [`Discarded ${format.count(discarded)} under ${which}.`, 'good']
          : [`Nothing was found under ${which}.`, 'warn'];
      });
    },

    /**
     * Replays or discards the dead letter with an `id`, or else the oldest `count`, of all or of those with an `error`.
     * The request names each by its id, so it cannot touch one that arrives meanwhile.
     */
    settle(queue, action, {id, count, error}) {
      return attempt(queue, action, async () => {
        const ids = id != null ? [id] : await server.deadLetterIds(queue, count, error).catch(failure => {
          throw new RequestError(failure.message, failure.status, true); // no write has been sent
        });
        const which = id != null ? `dead letter ${id}` : format.deadLetters(ids.length);
        const description = `${which} of ${queue}${error == null ? '' : ` that failed with ${error}`}`;
        if (action === 'discard' && ids.length > 0 && !await confirmDiscard(description)) return [''];
        say(`Waiting for ${queue}…`);
        return sendIds(queue, action, ids);
      });
    },
  };
})();
