// What a server without runs shows: how to send the first.
import { h } from "../../lib/dom.js";
import { tokenCommand } from "../../lib/token-command.js";
import { card } from "../../ui/layout.js";

export async function firstSteps() {
  const { command, caveat } = await tokenCommand("my-bot");
  const submit = `export PERFLEDGER_TOKEN=…\nperfledger submit --machine my-bot --order "$REVISION" --wait ${location.origin} build`;
  const steps = h(
    "div",
    { class: "padded" },
    h("p", {}, "On this server, as the user who runs it, make a token for the bot:"),
    h("pre", {}, command),
    caveat && h("p", {}, caveat),
    h("p", {}, "On the bot, send a folder with perf.data files, and lit's results or an LNT report if you have them:"),
    h("pre", {}, submit),
    h("p", {}, "Or point LNT's own client here:"),
    h("pre", {}, `lnt submit "${location.origin}/db_default/v4/nts/submitRun?token=$PERFLEDGER_TOKEN" report.json`),
  );
  return card({ title: "Send the first run", id: "first-steps" }, steps);
}
