// Requests to the server.
export class NoAnswer extends Error {
  message = "The server does not answer. Start 'signtok serve' again, on the same port.";
}

// A refusal is thrown as an Error, with the answer's `headers`.
export async function request(path, options) {
  const response = await fetch(path, options).catch((error) => {
    throw error.name === "AbortError" ? error : new NoAnswer();
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: "The server failed. Its terminal says why." }));
  throw Object.assign(new Error(error), { headers: response.headers });
}

export const info = await (await request("api/info")).json();

// The server stops its work when the signal closes the connection.
export async function translationOf(file, signal, onBusy) {
  if (file.size > info.max_bytes) {
    throw new Error(`${file.name} is over the limit of ${info.max_bytes / 1e6} MB. Use 'signtok translate'.`);
  }
  for (;;) {
    try {
      const path = `api/translate?name=${encodeURIComponent(file.name)}`;
      return await (await request(path, { method: "POST", body: file, signal })).json();
    } catch (error) {
      if (error.message !== "busy") throw error;
      onBusy();
      await new Promise((resume) => setTimeout(resume, 2000));
    }
  }
}
