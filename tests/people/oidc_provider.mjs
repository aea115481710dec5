// A real OpenID provider on loopback. POST /accounts sets the claims of its accounts, and POST /setup starts it.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import Provider from "oidc-provider";

const accounts = {};
let serve;

function start(client) {
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
  serve = new Provider(issuer(), {
    clients: [client],
    jwks: { keys: [key] },
    cookies: { keys: ["for the test"] },
    pkce: { required: () => true },
    claims: { profile: ["preferred_username", "groups"], email: ["email"] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  }).callback();
}

const server = createServer(async (request, response) => {
  if (request.url === "/setup") start(await json(request));
  else if (request.url === "/accounts") Object.assign(accounts, await json(request));
  else return serve(request, response);
  response.end();
});
const issuer = () => `http://127.0.0.1:${server.address().port}`;
server.listen(0, "127.0.0.1", () => console.log(issuer()));
