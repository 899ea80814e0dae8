// Package wildcard matches text as OpenCode's permission rules do.
package wildcard

// Match reports whether all of text fits the pattern, in which * stands for any
// text, slashes included, and ? for any one character.
func Match(pattern, text string) bool {
	p, t := []rune(pattern), []rune(text)
	i, star, resume := 0, -1, 0
	for j := 0; j < len(t); {
		switch {
		case i < len(p) && p[i] == '*':
			star, resume = i, j
			i++
		case i < len(p) && (p[i] == '?' || p[i] == t[j]):
			i++
			j++
		case star >= 0: // the last * takes one character more
			resume++
			i, j = star+1, resume
		default:
			return false
		}
	}
	for i < len(p) && p[i] == '*' {
		i++
	}
	return i == len(p)
}
