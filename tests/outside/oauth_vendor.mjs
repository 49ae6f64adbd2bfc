// A vendor on loopback whose OAuth server is oidc-provider. Prints its URL once it listens.
// Arguments: the client's redirect URI, and the client's secret.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [redirectUri, clientSecret] = process.argv.slice(2);
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const url = `http://127.0.0.1:${server.address().port}`;

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const provider = new Provider(url, {
  clients: [
    {
      client_id: "askfirst",
      client_secret: clientSecret,
      redirect_uris: [redirectUri],
      grant_types: ["authorization_code", "refresh_token", "client_credentials"],
    },
  ],
  cookies: { keys: [randomUUID()] },
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false } },
  pkce: { required: () => true },
  // With this, a refresh token that is used twice cancels the whole grant.
  rotateRefreshToken: true,
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
});

const grants = [];
const tokens = [];
provider.on("grant.success", (context) => {
  grants.push(context.oidc.params.grant_type);
  tokens.push(...[context.body.access_token, context.body.refresh_token].filter(Boolean));
});

async function consent(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const choice = new URL(request.url, url).searchParams.get("choice");
  if (!choice) {
    response.setHeader("content-type", "text/html");
    return response.end('<a href="?choice=allow">Allow</a> <a href="?choice=deny">Deny</a>');
  }
  const grant = new provider.Grant({ accountId: "owner", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const allowed = { login: { accountId: "owner" }, consent: { grantId: await grant.save() } };
  const result = choice === "allow" ? allowed : { error: "access_denied" };
  return provider.interactionFinished(request, response, result);
}

/** Like a careless vendor, it repeats the token that it was sent. */
async function whoAmI(request, response) {
  const sent = request.headers.authorization.replace("Bearer ", "");
  const token = (await provider.AccessToken.find(sent)) ?? (await provider.ClientCredentials.find(sent));
  response.statusCode = token ? 200 : 401;
  response.end(JSON.stringify({ who: token?.accountId ?? token?.clientId, sent }));
}

async function cancel(models, response) {
  for (const model of models) {
    for (const token of tokens) await (await model.find(token))?.destroy();
  }
  response.end("{}");
}

const handleOAuth = provider.callback();
server.on("request", (request, response) => {
  if (request.url.startsWith("/interaction/")) return consent(request, response);
  switch (request.url) {
    case "/api/me":
      return whoAmI(request, response);
    case "/test/issued":
      return response.end(JSON.stringify({ grants, tokens }));
    case "/test/cancel-access":
      return cancel([provider.AccessToken], response);
    case "/test/cancel-all":
      return cancel([provider.AccessToken, provider.RefreshToken], response);
    default:
      return handleOAuth(request, response);
  }
});
console.log(url);
