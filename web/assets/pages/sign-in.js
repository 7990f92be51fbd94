// Signing in, and then going back.
import { param } from "../lib/url.js";
import { signInForm } from "../ui/sign-in.js";

export function render() {
  document.title = "Sign in · perfledger";
  // A link from elsewhere must not be able to send somebody on to another site.
  const next = URL.parse(param("next") || "/", location.origin);
  const target = next?.origin === location.origin && next.pathname !== location.pathname ? next.href : "/";
  return signInForm("Triage and retrying jobs need a token.", () => location.replace(target));
}
