// The socket to the server of `mate view` or `mate replay`.

const WRONG_TOKEN_CODE = 4401;
const GOING_AWAY_CODE = 1001;

function whyClosed(code) {
  if (code === WRONG_TOKEN_CODE) {
    return (
      "The token in this link is wrong. Each start of the server has a new one, " +
      "so use the link that is in the terminal now."
    );
  }
  if (code === GOING_AWAY_CODE) {
    return "The server has stopped. Run the command again, and open its new link.";
  }
  return "The connection is lost. Check that the server and the ssh tunnel are still running.";
}

/** Gives the server the token, and then calls a handler for each of its messages. */
export class Connection {
  /** @type {Record<string, (content: any) => void>} By the type of message. */
  handlers = {};
  /** @type {(text: string, mayRecover: boolean) => void} */
  onClose = () => {};
  /** When the latest message came, by `performance.now`. */
  heardAtMs = performance.now();
  #socket;

  /** @param {string} token */
  constructor(token) {
    const url = new URL("socket", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    this.#socket = new WebSocket(url);
    this.#socket.onopen = () => this.#socket.send(token);
    this.#socket.onmessage = ({ data }) => {
      const { type, content } = JSON.parse(data);
      this.handlers[type](content);
      this.heardAtMs = performance.now();
    };
    this.#socket.onclose = ({ code }) => {
      this.onClose(whyClosed(code), ![WRONG_TOKEN_CODE, GOING_AWAY_CODE].includes(code));
    };
  }

  /** @returns {boolean} */
  get isOpen() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  /** @param {string} command It is dropped if the socket has closed. */
  send(command) {
    if (this.isOpen) this.#socket.send(command);
  }
}
