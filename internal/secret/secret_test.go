package secret

import "testing"

func TestPaths(t *testing.T) {
	for path, want := range map[string]bool{
		"/h/.ssh/config": true, "/p/id_rsa": true, "/p/.git": true, "/p/Credentials.json": true, "/p/.env.local": true, "/p/prod.env": true, "/p/tls.KEY": true,
		"/p/.env.sample": false, "/p/.env.local.template": false, "/credentials-service/index.html": false, "/p/.github/a.yml": false, "/p/keyboard.png": false,
	} {
		if Path(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}
