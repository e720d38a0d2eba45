// Shows the form, and then the session. Whenever the server refuses, the form comes back.

import { element } from "../shared/dom.js";
import { Client } from "./client.js";
import { Display } from "./display.js";
import { JoinForm } from "./join_form.js";
import { Voice } from "./voice.js";

async function start(form) {
  const display = new Display(element("view"));
  const voice = new Voice();
  const client = new Client(display, voice);
  await form.describeSeat();
  for (;;) {
    const { token, name, speaks } = await form.submitted(() => display.loadMeshes());
    if (speaks) voice.openMicrophone(); // not awaited: the prompt may never be answered
    // A browser that a program drives says so, and its episodes are not recorded as a person's.
    const automated = navigator.webdriver === true;
    const refusal = await client.join({ token, name, automated }, () => form.hide());
    form.refuse(refusal);
  }
}

addEventListener("hashchange", () => location.reload());
const form = new JoinForm();
start(form).catch((error) => form.refuse({ code: "browser", message: error.message }));
