// Asks for a pseudonym and the microphone, then joins.

import { Client, element } from "./client.js";
import { Display } from "./display.js";
import { Headset } from "./headset.js";
import { Voice } from "./voice.js";

async function start() {
  const token = location.hash.slice(1);
  if (!token) throw new Error("This link lacks its token. Use the whole of one that the server printed.");
  const [display, voice] = [new Display(element("view")), new Voice()];
  element("name").value = localStorage.getItem("pseudonym") ?? `operator-${crypto.randomUUID().slice(0, 4)}`;
  const submitted = new Promise((resolve) => {
    element("join").onsubmit = (event) => resolve(event.preventDefault());
  });
  await display.load();
  element("submit").disabled = false;
  await submitted;
  const [name, speaks] = [element("name").value.trim(), element("speak").checked];
  localStorage.setItem("pseudonym", name);
  element("join").remove();
  if (speaks) await voice.listen();
  // A browser that a program drives says so, and its episodes are not recorded as a person's.
  new Client(display, voice, { token, name, automated: navigator.webdriver === true });
  element("enter").hidden = !(await Headset.available());
}

addEventListener("hashchange", () => location.reload());
start().catch((error) => {
  element("join")?.remove();
  element("trouble").textContent = error.message;
});
