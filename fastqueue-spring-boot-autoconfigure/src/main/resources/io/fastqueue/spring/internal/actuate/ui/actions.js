// Sends what the user asks for, and says how it went.
'use strict';

const actions = (() => {
  const {notice, noticeText, dismiss, confirmation, question} = fieldsOf(document);
  const letters = count => `${format.count(count)} dead letter${count === 1 ? '' : 's'}`;
  const RESULTS = {
    pause: queue => `Paused ${queue}.`,
    resume: queue => `Resumed ${queue}.`,
    replay: (queue, {replayed}) => `Replayed ${letters(replayed)} of ${queue}.`,
    discard: (queue, {discarded}) => `Discarded ${letters(discarded)} of ${queue}.`,
  };

  /** The writes under way, so that a double click sends one. A disabled button would lose the focus. */
  const pending = new Set();

  function say(text, tone) {
    notice.classList.toggle('shown', text !== '');
    setText(noticeText, text, tone);
  }

  dismiss.addEventListener('click', () => say(''));

  return {
    /** Sends {action, ids, error} for a queue. A failure is shown, not thrown. */
    async send(queue, change) {
      const key = JSON.stringify([queue, change]);
      if (pending.has(key)) return;
      pending.add(key);
      say(`Waiting for ${queue}…`);
      try {
        say(RESULTS[change.action](queue, await server.write(queue, change)), 'good');
      } catch (failure) {
        const outcome = failure.status ? `Could not ${change.action} ${queue}.`
          : `The request to ${change.action} ${queue} may not have arrived.`;
        say(`${outcome} ${failure.message}`, 'bad');
      } finally {
        pending.delete(key);
      }
    },

    /** Resolves to whether the user agrees to discard what `description` names. */
    confirmDiscard(description) {
      setText(question, `Discard ${description}? This cannot be undone.`);
      confirmation.returnValue = '';
      confirmation.showModal();
      return new Promise(resolve =>
        confirmation.addEventListener('close', () => resolve(confirmation.returnValue === 'discard'), {once: true}));
    },
  };
})();
