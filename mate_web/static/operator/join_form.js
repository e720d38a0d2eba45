// The form that comes before a session. It says what the link is for, and why a join has failed.

import { element, make } from "../shared/dom.js";
import { peek } from "./link.js";

const NO_TOKEN = {
  code: "wrong_token",
  message: "This link lacks its token, the part after #. Paste the whole link below.",
};
const NO_NAME = {
  code: "malformed",
  message: "Type a pseudonym. Any name will do, as long as it is not only spaces.",
};
const NO_MESHES = "Check that the server is running, and then press the button again.";
const MAX_TOKEN_CHARACTERS = 200;

function facts({ title, seat, roles, instructions, operator }) {
  const rows = [["Task", title]];
  if (seat) {
    rows.push(["Your seat", operator ? `${seat}, which ${operator} has at present` : seat]);
    rows.push(["Your role", roles[seat]]);
    rows.push(["What to do", instructions[seat]]);
  } else {
    for (const [agent, role] of Object.entries(roles)) {
      rows.push([agent, `The ${role}: ${instructions[agent]}`]);
    }
  }
  return rows.flatMap(([term, text]) => [make("dt", {}, term), make("dd", {}, text)]);
}

/** The form. What was typed into it stays, whatever goes wrong. */
export class JoinForm {
  #token = location.hash.slice(1, 1 + MAX_TOKEN_CHARACTERS);
  /** The server's `preview` of the token, once it has given one. */
  #preview = null;

  constructor() {
    const randomName = `operator-${crypto.randomUUID().slice(0, 4)}`;
    element("name").value = localStorage.getItem("pseudonym") ?? randomName;
    element("join").addEventListener("submit", (event) => event.preventDefault());
  }

  /** Ask the server what the token is for, and show that, or else why it cannot be used. */
  async describeSeat() {
    const answer = this.#token ? await peek(this.#token) : NO_TOKEN;
    if (answer.type !== "preview") {
      this.refuse(answer);
      return;
    }
    this.#preview = answer;
    const { title, seat } = answer;
    document.title = `${title} · MATE`;
    element("title").textContent = title;
    element("join-title").textContent = seat ? "Drive a robot" : "Watch as a spectator";
    element("seat-facts").replaceChildren(...facts(answer));
    element("refusal").textContent = "";
    element("link-field").hidden = true;
    element("operator-fields").hidden = !seat;
    element("submit").textContent = seat ? "Join" : "Watch";
  }

  /**
   * Wait until the form is sent with all that a hello needs.
   * @param {() => Promise<void>} prepare Fetches what the session needs. It starts at once.
   * @returns {Promise<{token: string, name: string, speaks: boolean}>}
   */
  async submitted(prepare) {
    prepare().catch(() => {}); // it is tried again below, where a failure is shown
    for (;;) {
      await this.#nextSubmit();
      if (!this.#preview) {
        await this.#useTypedLink();
        continue;
      }
      const isOperator = Boolean(this.#preview.seat);
      const name = isOperator ? element("name").value.trim().replace(/\s+/g, " ") : "spectator";
      if (!name) {
        this.refuse(NO_NAME);
        continue;
      }
      try {
        await prepare();
      } catch (error) {
        const message = `The robots could not be loaded. ${error.message} ${NO_MESHES}`;
        this.refuse({ code: "unreachable", message });
        continue;
      }
      return { token: this.#token, name, speaks: isOperator && element("speak").checked };
    }
  }

  /** The server has accepted the hello. */
  hide() {
    element("join").hidden = true;
    element("refusal").textContent = "";
  }

  /** @param {import("./link.js").Refusal} refusal Shown in the form, which comes back for that. */
  refuse({ code, message }) {
    element("join").hidden = false;
    element("refusal").textContent = message;
    if (code !== "wrong_token") return;
    this.#preview = null;
    element("seat-facts").replaceChildren();
    element("link-field").hidden = false;
    element("submit").textContent = "Use this link";
  }

  async #nextSubmit() {
    const submit = element("submit");
    submit.ariaDisabled = null;
    submit.disabled = false;
    const controls = [element("link"), element("name"), submit];
    controls.find((control) => control.checkVisibility()).focus();
    await new Promise((resolve) => {
      element("join").addEventListener("submit", resolve, { once: true });
    });
    submit.ariaDisabled = "true"; // `disabled` would drop the focus
  }

  async #useTypedLink() {
    const typed = element("link").value.trim();
    if (typed) {
      this.#token = typed.split("#").at(-1).slice(0, MAX_TOKEN_CHARACTERS);
      history.replaceState(null, "", `#${this.#token}`);
    }
    await this.describeSeat();
  }
}
