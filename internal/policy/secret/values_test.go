package secret

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheValuesOfASecretFile(t *testing.T) {
	for content, want := range map[string]string{
		"PORT=3000\nHOST=db.example.com\nMODEL=gpt-4o-mini-2024-07-18\nROOT=/srv/www/site2/public/assets\nTOKEN=${OTHER}\nSECRET=\n": `[]`,
		"\ufeffAPI_KEY=a1+b2-c3/d4\r\nexport DB_PASSWORD='two words!' # a note\r\n":                                                  `["a1+b2-c3/d4" "two words!"]`,
		"db:5432:app:ada:hunter2\r\nada:$apr1$x1$y2z3\n":                                                                             `["$apr1$x1$y2z3" "ada=hunter2"]`,
		`{"password": "postgres"}`:                                    `["password=postgres"]`,
		"machine x login ada password horse-4-2\n":                    `["horse-4-2"]`,
		"DB_PASSWORD=postgres\n":                                      `["DB_PASSWORD=postgres"]`,
		"URL=postgres://app:s3cr3t-pw@db/app\n":                       `["s3cr3t-pw"]`,
		"STRIPE=sk_test_51Habcdefghij0123456789\n":                    `["51Habcdefghij0123456789"]`,
		`{"user": "ada", "refresh_token": "r-123456789"}`:             `["r-123456789"]`,
		"users:\n- name: ada\n  token: abc.123.def\n":                 `["abc.123.def"]`,
		"-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n--\n": `["MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"]`,
	} {
		var texts []string
		for _, v := range Values(content) {
			texts = append(texts, strings.TrimPrefix(v.Name+"="+v.Text, "="))
		}
		if got := fmt.Sprintf("%q", texts); got != want {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}
