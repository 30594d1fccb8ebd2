// Loads the page again when the service has another answer, and says so if it has stopped answering.

const edition = document.getElementById("live").dataset.edition;
const notice = Object.assign(document.createElement("p"), { id: "lost", hidden: true });
let answered = new Date();
document.body.prepend(notice);

// Not while the reader is in a host's panel, or types.
const isInUse = () => document.querySelector("dialog[open], input:focus");

async function look() {
  try {
    const answer = await fetch("edition", { cache: "no-store", signal: AbortSignal.timeout(10000) });
    if (!answer.ok) throw new Error(answer.statusText);
    const latest = (await answer.text()).trim();
    answered = new Date();
    notice.hidden = true;
    if (latest !== edition && !isInUse()) location.reload();
  } catch {
    notice.textContent = `The service has not answered since ${answered.toLocaleTimeString()}, `
      + "so this page is out of date.";
    notice.hidden = false;
  }
  setTimeout(look, 2000);
}

look();
