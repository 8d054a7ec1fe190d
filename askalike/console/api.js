// The public HTTP API, and the key, which lasts as long as the tab.

const KEY = "askalike.key";

export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** The routes under `v1/PREFIX`. Each method takes `query`, `headers` and `signal` as options. */
export class Api {
  constructor(prefix = "") {
    this.prefix = `v1/${prefix}`;
  }

  static of(collection) {
    return new Api(`collections/${encodeURIComponent(collection)}/`);
  }

  async get(path, query, options) {
    return (await this.send("GET", path, { query, ...options })).json();
  }

  async post(path, body, options) {
    const reply = await this.send("POST", path, { body, ...options });
    return reply.status === 204 ? null : reply.json();
  }

  async send(method, path, { query = {}, body, headers, signal } = {}) {
    const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
    const reply = await fetch(`${this.prefix}${path}${given.size ? `?${given}` : ""}`, {
      method,
      signal,
      cache: "no-store",
      headers: { ...headers, ...(key.get() && { Authorization: `Bearer ${key.get()}` }) },
      body: body instanceof Blob ? body : JSON.stringify(body),
    }).catch(() => {
      signal?.throwIfAborted();
      const or = body instanceof Blob ? ", or the file has changed since it was chosen" : "";
      throw new ApiError(0, `The service cannot be reached${or}.`);
    });
    if (!reply.ok) throw new ApiError(reply.status, await messageOf(reply));
    return reply;
  }
}

async function messageOf(reply) {
  if (reply.status === 401) return "The key is no longer accepted. Reload to give another.";
  const failure = await reply.json().catch(() => null); // A proxy's error may be a page.
  return failure?.error?.message ?? `The service answered with status ${reply.status}.`;
}
