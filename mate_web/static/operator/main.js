// Asks for a pseudonym and the microphone, then joins the session.

import { element } from "../shared/dom.js";
import { Client } from "./client.js";
import { Display } from "./display.js";
import { Headset } from "./headset.js";
import { Voice } from "./voice.js";

function formSubmitted() {
  return new Promise((resolve) => {
    element("join").onsubmit = (event) => {
      event.preventDefault();
      resolve();
    };
  });
}

async function start() {
  const token = location.hash.slice(1);
  if (!token) {
    throw new Error("This link lacks its token. Use the whole of one that the server printed.");
  }
  const display = new Display(element("view"));
  const voice = new Voice();
  const randomName = `operator-${crypto.randomUUID().slice(0, 4)}`;
  element("name").value = localStorage.getItem("pseudonym") ?? randomName;
  const submitted = formSubmitted();
  await display.viewer.loadMeshes();
  element("submit").disabled = false;
  await submitted;

  const name = element("name").value.trim();
  const speaks = element("speak").checked;
  localStorage.setItem("pseudonym", name);
  element("join").remove();
  if (speaks) await voice.openMicrophone();
  // A browser that a program drives says so, and its episodes are not recorded as a person's.
  const automated = navigator.webdriver === true;
  new Client(display, voice, { token, name, automated });
  element("enter").hidden = !(await Headset.available());
}

addEventListener("hashchange", () => location.reload());
start().catch((error) => {
  element("join")?.remove();
  element("trouble").textContent = error.message;
});
