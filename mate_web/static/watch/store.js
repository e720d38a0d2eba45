// `mate replay --web`: asks the server for the episode that the address names.

import { element } from "../shared/dom.js";
import { readAddress, writeAddress } from "./address.js";
import { Chooser } from "./chooser.js";
import { reveal, showTrouble } from "./panels.js";
import { Replay } from "./replay.js";

/** A replay, with a choice of episode. */
export class Store {
  #connection;
  #replay;
  #chooser = new Chooser((id) => this.#choose(id));
  /** The id that the server is working on. There is one at most, however fast a key is pressed. */
  #awaitedId = null;

  /**
   * @param {import("./connection.js").Connection} connection
   * @param {import("./scene_view.js").SceneView} view
   */
  constructor(connection, view) {
    this.#connection = connection;
    this.#replay = new Replay(view);
    connection.handlers.replay = (data) => this.#onAnswer(() => this.#show(data));
    connection.handlers.refusal = (text) => this.#onAnswer(() => this.#refuse(text));
    connection.handlers.listing = (listing) => {
      this.#chooser.setListing(listing);
      reveal("previous-episode", "choose", "next-episode");
      this.#updateButtons();
    };
    element("choose").onclick = () => this.#openChooser();
    element("chooser").addEventListener("close", () => this.#updateButtons());
    element("previous-episode").onclick = () => this.#move(-1);
    element("next-episode").onclick = () => this.#move(1);
    addEventListener("hashchange", () => this.#followAddress());
    this.#followAddress();
    connection.send("list");
  }

  /** @returns {import("./keys.js").Binding[]} */
  get bindings() {
    return [
      ...this.#replay.bindings,
      {
        labels: ["P", "N"],
        text: "The previous or the next episode that matches the search",
        actions: { p: () => this.#move(-1), n: () => this.#move(1) },
      },
      { labels: ["/"], text: "Search the episodes", actions: { "/": () => this.#openChooser() } },
    ];
  }

  /** The server is gone. The episode that is here still plays. */
  disconnect() {
    element("player").ariaBusy = false;
    this.#updateButtons();
  }

  #openChooser() {
    if (this.#connection.isOpen) this.#chooser.open();
  }

  #move(sign) {
    const id = this.#chooser.neighbour(sign);
    if (id) this.#choose(id);
  }

  #choose(id) {
    if (!this.#connection.isOpen) return;
    if (this.#replay.data?.id === readAddress().episode) this.#replay.saveTime();
    writeAddress({ episode: id, t: null }, true);
    this.#followAddress();
  }

  #followAddress() {
    const { episode, timeS } = readAddress();
    if (!this.#connection.isOpen) return;
    this.#replay.leave();
    this.#chooser.currentId = episode;
    this.#updateButtons();
    if (this.#awaitedId !== null) return;
    showTrouble("");
    element("player").ariaBusy = false;
    if (episode === this.#replay.data?.id) {
      this.#replay.waitAt(timeS ?? 0);
      return;
    }
    this.#awaitedId = episode;
    element("player").ariaBusy = true;
    this.#connection.send(`open ${episode}`);
  }

  #onAnswer(accept) {
    const isOutdated = this.#awaitedId !== readAddress().episode;
    this.#awaitedId = null;
    element("player").ariaBusy = false;
    if (isOutdated) this.#followAddress();
    else accept();
  }

  #show(data) {
    writeAddress({ episode: data.id });
    this.#chooser.currentId = data.id;
    this.#updateButtons();
    this.#replay.show(data, readAddress().timeS);
  }

  #refuse(text) {
    this.#replay.clear();
    showTrouble(`${text} Choose another under Episodes.`);
  }

  #updateButtons() {
    const { isOpen } = this.#connection;
    element("choose").disabled = !isOpen;
    element("previous-episode").disabled = !isOpen || !this.#chooser.neighbour(-1);
    element("next-episode").disabled = !isOpen || !this.#chooser.neighbour(1);
  }
}
