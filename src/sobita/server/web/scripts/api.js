// Requests to the native API, and the key that they carry. The key is kept until the tab is closed.

import { ask } from "./messages.js";

let asking = null;

/**
 * The reply's JSON or, with `as: "blob"`, its file. `body` is an object or a FormData.
 * If the service wants a key, the user is asked for one and the request is sent again.
 */
export async function api(method, path, options = {}) {
  for (;;) {
    const key = sessionStorage.key;
    try {
      return await send(method, path, key, options);
    } catch (error) {
      if (error.status !== 401 || (key === sessionStorage.key && !(await askForKey()))) throw error;
    }
  }
}

/** Resolves to whether a valid key was given. */
export function askForKey() {
  asking ??= ask({
    title: "API key",
    text: "This service needs a key. Whoever runs it makes one with “sobita keys create”.",
    accept: "Use this key",
    fields: { key: { label: "Key", type: "password", required: true } },
    async submit({ key }) {
      key = encodeURIComponent(key.trim());
      await send("GET", "me", key, {});
      sessionStorage.key = key;
    },
  }).finally(() => (asking = null));
  return asking;
}

/** A multipart body. A list repeats its field, and what is undefined is left out. */
export function form(fields) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value !== undefined) body.append(name, value);
  }
  return body;
}

// Not fetch, which cannot tell how far an upload is.
function send(method, path, key, { query, body, as = "json", signal, onUpload }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    request.open(method, `api/${path}${query ? `?${new URLSearchParams(query)}` : ""}`);
    request.responseType = as;
    if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
    if (body && !(body instanceof FormData)) {
      request.setRequestHeader("Content-Type", "application/json");
      body = JSON.stringify(body);
    }
    if (onUpload) request.upload.onprogress = onUpload;
    request.onload = async () => (request.status < 400 ? resolve(request.response) : reject(await refusal(request)));
    request.onerror = () => reject(new Error("The service cannot be reached."));
    request.onabort = () => reject(signal.reason);
    request.onloadend = () => signal?.removeEventListener("abort", abort);
    signal?.addEventListener("abort", abort);
    request.send(body);
  });
}

async function refusal({ response, status }) {
  const reply = response instanceof Blob ? await new Response(response).json().catch(() => null) : response;
  return Object.assign(new Error(reply?.error ?? `The service answered with status ${status}.`), { status });
}
