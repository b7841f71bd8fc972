// Every request that the page makes. Dead letters and writes go to the fastqueue endpoint, which guards them.
'use strict';

/**
 * A request that failed. The message is a sentence for the user, and `status` is absent if no answer came. Unless it was
 * `refused`, the application may have carried it out, as when a proxy has stopped waiting.
 */
class RequestError extends Error {
  constructor(message, status, refused = status < 500) {
    super(message);
    this.status = status;
    this.refused = refused;
  }

  get signedOut() {
    return this.status === 401;
  }
}

const server = (() => {
  const POLL_TIMEOUT_MILLIS = 5000;
  /** Long, since the endpoint may have to wait for a broker. */
  const ENDPOINT_TIMEOUT_MILLIS = 60000;
  // Absolute, because fetch refuses an address that inherits a user name and password from the page's.
  const PAGE = location.origin + location.pathname;

  /** The endpoint's {path, writable} as last reported, or undefined if it is not exposed. */
  let endpoint;

  async function request(address, timeoutMillis, {headers, ...options} = {}) {
    const response = await fetch(address, {
      cache: 'no-store',
      redirect: 'manual',
      headers: {Accept: 'application/json', ...headers},
      signal: AbortSignal.timeout(timeoutMillis),
      ...options,
    }).catch(() => {
      throw new RequestError('The application is not answering.');
    });
    const {status} = response;
    if (response.type === 'opaqueredirect' || status === 401) {
      throw new RequestError('Your sign-in has expired or is missing: reload the page to sign in again.', 401);
    }
    if (status === 403) throw new RequestError('The application refuses this to you (status 403).', status);
    const body = await response.json().catch(() => null);
    if (response.ok && body) return body;
    // The endpoint gives its reason in `error`. Boot's own error answers, which have a `status`, give none.
    if (body?.status == null && body?.error && ![502, 504].includes(status)) throw new RequestError(body.error, status, true);
    throw new RequestError(`The answer has status ${status}${response.ok ? ', but no data' : ''}.`, status);
  }

  // The header keeps Spring Security from opening the browser's password box once a second.
  const file = name => request(`${PAGE}?file=${name}`, POLL_TIMEOUT_MILLIS, {headers: {'X-Requested-With': 'XMLHttpRequest'}});
  const addressOf = queue => `${new URL(endpoint.path, PAGE).href.replace(/\/$/, '')}/${encodeURIComponent(queue)}`;

  return {
    /** The most dead letters that the endpoint lists, or takes, in one request. */
    MAX_IDS: 1000,

    get listsDeadLetters() {
      return endpoint != null;
    },

    get writable() {
      return endpoint?.writable ?? false;
    },

    async data() {
      const data = await file('data.json');
      endpoint = data.endpoint;
      return data;
    },

    deadLetters(queue, query) {
      return request(`${addressOf(queue)}/dead-letters?${new URLSearchParams(query)}`, ENDPOINT_TIMEOUT_MILLIS);
    },

    keys(queue, limit) {
      return request(`${addressOf(queue)}/keys?limit=${limit}`, ENDPOINT_TIMEOUT_MILLIS);
    },

    /** Resolves to the ids of the oldest `count` dead letters: of all, or of those with an `error`. */
    async deadLetterIds(queue, count, error) {
      const ids = [];
      for (let after = 0, read = 0; ; ) {
        const {letters, next, total} = await this.deadLetters(queue, {after, limit: this.MAX_IDS});
        ids.push(...letters.filter(letter => error == null || letter.error === error).map(letter => letter.id));
        read += letters.length;
        if (next == null || ids.length >= count || read >= total) return ids.slice(0, count);
        after = next;
      }
    },

    /** Asks for the CSRF token each time, since a new sign-in in another tab replaces it. */
    async write(queue, change) {
      const headers = {'Content-Type': 'application/json', ...await file('csrf.json')};
      return request(addressOf(queue), ENDPOINT_TIMEOUT_MILLIS, {method: 'POST', headers, body: JSON.stringify(change)});
    },
  };
})();
