// The command that makes a token in this server's database. One that was made in another is refused.
import { getSession } from "./api.js";

/** `caveat` says what the user must supply, if anything. @param {string} name */
export async function tokenCommand(name) {
  const session = await getSession();
  const command = `perfledger token create ${name}`;
  if (!session?.database)
    return { command, caveat: "It needs the server's --data-dir or --db, which its log shows when it starts." };
  const { option, needs_variable } = session.database;
  return {
    command: `${command} ${option}`,
    caveat: needs_variable && "First set PERFLEDGER_DB to the server's connection string, which holds a password.",
  };
}
