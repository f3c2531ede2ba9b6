#nullable enable
using System;
using System.Linq;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Threading;

namespace Telemd
{
    internal enum Outcome
    {
        Acknowledged,

        /// <summary>These bytes can never be accepted.</summary>
        Refused,

        /// <summary>It lasts until somebody changes the daemon's tokens.</summary>
        Denied,
        Failed,
    }

    /// <summary>Posts one batch at a time.</summary>
    internal sealed class Transport : IDisposable
    {
        private const string Route = "/api/v1/batches";

        private readonly HttpClient client;
        private readonly Uri url;

        public Transport(string server, string? token)
        {
            Run.Require(Uri.TryCreate(server.Trim(), UriKind.Absolute, out Uri? address) && address.Scheme is "http" or "https",
                $"Server is \"{server}\"; it needs a host after http:// or https://, as in http://127.0.0.1:7470");
            token = token?.Trim() ?? "";
            Run.Require(token.All(c => c is > ' ' and <= '~'), "Token has a character that no token has; copy it again");
            string path = address!.AbsolutePath.TrimEnd('/');
            url = new Uri(address, path.EndsWith(Route, StringComparison.Ordinal) ? path : path + Route);
            // A redirect would turn the POST into a GET.
            client = new HttpClient(new HttpClientHandler { AllowAutoRedirect = false })
            {
                Timeout = TimeSpan.FromSeconds(10),
                MaxResponseContentBufferSize = 64 << 10,
            };
            client.DefaultRequestHeaders.Authorization = token.Length == 0 ? null : new AuthenticationHeaderValue("Bearer", token);
        }

        public (Outcome, string? Reason) Post(ArraySegment<byte> body, CancellationToken cancel)
        {
            try
            {
                using var content = new ByteArrayContent(body.Array!, 0, body.Count);
                using HttpResponseMessage response = client.PostAsync(url, content, cancel).GetAwaiter().GetResult();
                return Judge((int)response.StatusCode, response.Content.ReadAsStringAsync().GetAwaiter().GetResult());
            }
            catch (Exception e)
            {
                // Each runtime has exceptions of its own for a network that fails.
                return (Outcome.Failed, $"{url.Authority} did not answer: {e.GetBaseException().Message}");
            }
        }

        public void Dispose() => client.Dispose();

        private static (Outcome, string?) Judge(int status, string answer)
        {
            string Said() => $"HTTP {status} {answer.Substring(0, Math.Min(answer.Length, 400))}".Trim();
            return status switch
            {
                // A captive portal answers 200 too.
                200 or 201 or 202 when answer.Contains("\"run\":", StringComparison.Ordinal) => (Outcome.Acknowledged, null),
                200 or 201 or 202 => (Outcome.Failed, "the answer is not telemd's; check the address"),
                400 or 409 or 413 or 415 or 422 => (Outcome.Refused, "the batch was refused: " + Said()),
                401 or 403 => (Outcome.Denied, "the token was not accepted: " + Said()),
                _ => (Outcome.Failed, "the server answered " + Said()),
            };
        }
    }
}
