// Every request that the page makes. Dead letters and writes go to the fastqueue endpoint, which guards them.
'use strict';

/** A request that failed. The message is a sentence for the user; `status` is absent if no answer came. */
class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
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
    const reason = body?.status == null && body?.error;
    throw new RequestError(reason || `The application answers with status ${status}${response.ok ? ', but no data' : ''}.`, status);
  }

  // The header keeps Spring Security from opening the browser's password box once a second.
  const file = name => request(`${PAGE}?file=${name}`, POLL_TIMEOUT_MILLIS, {headers: {'X-Requested-With': 'XMLHttpRequest'}});
  const addressOf = queue => `${new URL(endpoint.path, PAGE).href.replace(/\/$/, '')}/${encodeURIComponent(queue)}`;

  return {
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

    /** Asks for the CSRF token each time, since a new sign-in in another tab replaces it. */
    async write(queue, change) {
      const headers = {'Content-Type': 'application/json', ...await file('csrf.json')};
      return request(addressOf(queue), ENDPOINT_TIMEOUT_MILLIS, {method: 'POST', headers, body: JSON.stringify(change)});
    },
  };
})();
