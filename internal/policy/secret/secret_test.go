package secret

import "testing"

func TestPaths(t *testing.T) {
	for path, want := range map[string]bool{
		"/h/.ssh/config": true, "/p/id_rsa": true, "/p/.git": true, "/p/Credentials.json": true, "/p/.env.local": true, "/p/prod.env": true, "/p/tls.KEY": true,
		"/h/.docker/config.json": true, "/h/.docker/machine/a/b": true, "/p/credentials": true, "/p/credentials.ts.json": true,
		"/p/credentials.ts": false, "/p/CredentialsProvider.java": false, "/p/.docker/Dockerfile": false,
		"/p/.env.sample": false, "/p/.env.local.template": false, "/credentials-service/index.html": false, "/p/.github/a.yml": false, "/p/keyboard.png": false,
	} {
		if Path(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestRedact(t *testing.T) {
	for message, want := range map[string]string{
		"Incorrect API key provided: sk-proj-abcdef0123456789.": "Incorrect API key provided: <redacted>",
		"sent Authorization: Basic abc\nand failed":             "sent Authorization: <redacted>\nand failed",
		`{"apiKey": "hunter22", "model": "m"}`:                  `{"apiKey": "<redacted>", "model": "m"}`,
		"GET https://ada:pw@example.com/?token=abcdef&x=1":      "GET https://<redacted>@example.com/?token=<redacted>&x=1",
		"Rate limit reached: 30000 tokens a minute":             "Rate limit reached: 30000 tokens a minute",
	} {
		if got := Redact(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
